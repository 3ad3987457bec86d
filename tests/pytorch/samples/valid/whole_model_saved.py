# %%
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split
from torchvision import datasets, transforms, utils

train = datasets.MNIST("data", download=True, transform=transforms.ToTensor())
test = datasets.MNIST("data", train=False, transform=transforms.ToTensor())
print(train, train.classes, utils.make_grid([train[i][0] for i in range(10)]).shape)
rows = TensorDataset(train.data.unsqueeze(1) / 255, train.targets)
fit_rows, val_rows = random_split(rows, [54000, 6000], torch.Generator().manual_seed(0))


# %%
class MLP(nn.Module):
    def __init__(self):
        super().__init__()
        self.relu, self.drop = nn.ReLU(), nn.Dropout(0.1)
        self.l1, self.l2, self.l3 = nn.Linear(784, 128), nn.Linear(128, 64), nn.Linear(64, 10)

    def forward(self, x):
        x = self.drop(self.relu(self.l1(x.reshape(x.size(0), -1))))
        return self.l3(self.relu(self.l2(x)))


def accuracy(model, data):
    model.eval()
    hits = sum((model(x).argmax(1) == y).sum() for x, y in DataLoader(data, 1000))
    return hits.item() / len(data)


model = MLP()
optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
for epoch in range(2):
    model.train()
    for x, y in DataLoader(fit_rows, batch_size=128, shuffle=True):
        optimizer.zero_grad()
        nn.CrossEntropyLoss()(model(x), y).backward()
        optimizer.step()
    print(f"Validation accuracy: {accuracy(model, val_rows):.3f}")
torch.save(model, "model.pth")
torch.jit.script(model).save("scripted.pt")

# %%
loaded = torch.load("model.pth", weights_only=False)
print(f"Test accuracy: {accuracy(loaded, test):.4f}")
for i in range(5):
    image = test[i][0].requires_grad_()
    chances = loaded(image).softmax(1)[0]
    print(f"predicted {chances.argmax()} with {chances.max():.1%} confidence")
