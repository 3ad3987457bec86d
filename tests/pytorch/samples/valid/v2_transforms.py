import torch
from torch import nn
from torch.utils.data import DataLoader, Subset
from torchvision import datasets
from torchvision.transforms import v2

prepare = v2.Compose(
    [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Lambda(torch.flatten)]
)
everything = datasets.MNIST("data", transform=prepare)
training, validation = Subset(everything, range(54000)), Subset(everything, range(54000, 60000))
testing = datasets.MNIST("data", train=False, transform=prepare)


class Classifier(nn.Module):
    def __init__(self, sizes=(784, 128, 64)):
        super().__init__()
        self.head = nn.Linear(sizes[-1], 10)
        self.body = nn.ModuleList(nn.Linear(a, b) for a, b in zip(sizes, sizes[1:]))

    def forward(self, x):
        for layer in self.body:
            x = layer(x).relu()
        return self.head(x)


def run_epoch(data, optimizer=None):
    hits = 0
    with torch.set_grad_enabled(optimizer is not None):
        for x, y in DataLoader(data, batch_size=128, shuffle=optimizer is not None):
            logits = model(x)
            hits += int((logits.argmax(-1) == y).sum())
            if optimizer:
                nn.functional.cross_entropy(logits, y).backward()
                optimizer.step()
                model.zero_grad(set_to_none=False)
    return hits / len(data)


model = torch.compile(Classifier())
adam = torch.optim.AdamW(model.parameters(), 3e-3)
for epoch in (1, 2):
    print(f"{epoch}: train {run_epoch(training, adam):.3f}, validation {run_epoch(validation):.3f}")
print(f"test accuracy {run_epoch(testing):.2%}")
with torch.inference_mode():
    for index in (3, 14, 159, 2653, 5897):
        chances = model(testing[index][0]).softmax(-1)
        print(f"predicted {int(chances.argmax())} with {float(chances.max()):.1%} confidence")
