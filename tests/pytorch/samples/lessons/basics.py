from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import nn
from torchvision import datasets

train, test = datasets.MNIST("data"), datasets.MNIST("data", train=False)
x, y = train.data / 255, train.targets
layers = [nn.Flatten()]
for inputs, units in ((784, 256), (256, 128), (128, 64)):
    layers += [nn.Linear(inputs, units), nn.ReLU(), nn.Dropout(0.1)]
model = nn.Sequential(*layers, nn.Linear(64, 10))
optimizer = torch.optim.Adam(model.parameters(), lr=0.002)
best = float("inf")
for epoch in range(3):
    model.train()
    for rows in torch.randperm(54000).split(128):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        loss = nn.functional.cross_entropy(model(x[54000:]), y[54000:]).item()
    if loss > best:
        break
    best = loss
print(f"Test accuracy: {(model(test.data / 255).argmax(1) == test.targets).float().mean():.4f}")


def prepare_image(path):
    grey = ImageOps.exif_transpose(Image.open(path)).convert("L")
    ink = ImageOps.invert(ImageOps.autocontrast(grey))
    digit = ink.crop(ink.point(lambda value: value > 127).getbbox())
    return torch.tensor(np.array(ImageOps.expand(ImageOps.pad(digit, (20, 20)), 4))) / 255


paths = sorted(Path("digits").glob("[0-9]*"))
hits = sum(model(prepare_image(path)[None]).argmax().item() == int(path.name[0]) for path in paths)
print(f"{hits} of {len(paths)}")
