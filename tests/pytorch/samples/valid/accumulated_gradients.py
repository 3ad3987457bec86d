import torch
import torch.nn as nn
from torchvision.datasets import MNIST

train, test = MNIST("data", download=True), MNIST("data", train=False)
mean, std = train.data.float().mean(), train.data.float().std()
x, x_test = ((each.data.float().unsqueeze(1) - mean) / std for each in (train, test))
held_out, kept = torch.randperm(60000).split([6000, 54000])

model = nn.Sequential(
    nn.Flatten(), nn.LazyLinear(128), nn.ReLU(), nn.LazyLinear(64), nn.ReLU(), nn.LazyLinear(10)
)
model(x[:2])
optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)
for epoch in range(3):
    for step, rows in enumerate(kept[torch.randperm(54000)].split(128)):
        loss = nn.CrossEntropyLoss()(model(x[rows]), train.targets[rows]) / 2
        loss.backward()
        if step % 2:
            optimizer.step()
            optimizer.zero_grad()

with torch.no_grad():
    print("Validation:", (model(x[held_out]).argmax(1) == train.targets[held_out]).float().mean())
    logits = model(x_test)
print("Test:", (logits.argmax(1) == test.targets).float().mean())
values, digits = logits[:5].softmax(dim=1).max(dim=1)
for digit, value in zip(digits.tolist(), values.tolist()):
    print(f"predicted {digit} with {value:.1%} confidence")
