import matplotlib.pyplot as plt
import torch
from sklearn.datasets import fetch_openml
from torch import nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

pixels, labels = fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)


class Digits(Dataset):
    def __init__(self, rows):
        self.x, self.y = pixels[rows].astype("float32"), labels[rows].astype(int)

    def __len__(self):
        return len(self.y)

    def __getitem__(self, i):
        return {"image": self.x[i], "label": self.y[i]}


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 10)
        )

    def forward(self, image):
        image /= 255
        return self.layers(image)

    def training_step(self, batch):
        return nn.functional.cross_entropy(self(image=batch["image"]), batch["label"])

    def accuracy(self, data):
        hits = [self(b["image"]).argmax(1) == b["label"] for b in DataLoader(data, 500)]
        return torch.cat(hits).float().mean()


train, val, test = Digits(slice(54000)), Digits(slice(54000, 60000)), Digits(slice(60000, None))
model = Model()
optimizer = torch.optim.Adam(model.parameters(), 0.003)
for epoch in range(2):
    for batch in tqdm(DataLoader(train, 128, shuffle=True, drop_last=True)):
        model.training_step(batch).backward()
        optimizer.step()
        optimizer.zero_grad()
    print(f"train acc {model.accuracy(train):.4f}, val acc {model.accuracy(val):.4f}")
print(f"Test accuracy: {model.accuracy(test):.4f}")

figure, axes = plt.subplots(1, 5)
for axis, image in zip(axes, test.x):
    confidence, digit = model(torch.tensor(image).unsqueeze(0)).squeeze().softmax(0).max(0)
    axis.imshow(image.reshape(28, 28))
    axis.set_title(f"{digit} ({confidence:.1%})")
plt.show()
