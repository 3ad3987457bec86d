import torch
from torch import nn
from torchvision import datasets

train = datasets.MNIST("data")
x, y = train.data.flatten(1) / 255, train.targets
for sizes in ([784, 10], [784, 32, 10], [784, 128, 64, 10]):
    layers = [part for pair in zip(sizes, sizes[1:]) for part in (nn.Linear(*pair), nn.ReLU())]
    model = nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    for epoch in range(3):
        for rows in torch.randperm(54000).split(128):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
            optimizer.step()
    accuracy = (model(x[54000:]).argmax(1) == y[54000:]).float().mean()
    count = sum(p.numel() for p in model.parameters())
    print(f"{'-'.join(map(str, sizes)):15} {count:8,} parameters, validation {accuracy:.4f}")
