import torch
from torch import nn
from torchvision import datasets

train = datasets.MNIST("data", train=True, download=True)
test = datasets.MNIST("data", train=False, download=True)
x, y = train.data / 255, train.targets
x_test, y_test = test.data / 255, test.targets
x_train, y_train, x_val, y_val = x[:54000], y[:54000], x[54000:], y[54000:]


def build():
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(784, 128),
        nn.ReLU(),
        nn.Linear(128, 64),
        nn.ReLU(),
        nn.Linear(64, 10),
    )


def accuracy(images, digits):
    model.eval()
    with torch.no_grad():
        return (model(images).argmax(1) == digits).float().mean().item()


model = build()
optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
criterion = nn.CrossEntropyLoss()
for epoch in range(2):
    model.train()
    for rows in torch.randperm(len(x_train)).split(128):
        optimizer.zero_grad()
        loss = criterion(model(x_train[rows]), y_train[rows])
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch + 1}: validation accuracy {accuracy(x_val, y_val):.4f}")

print(f"Test accuracy: {accuracy(x_test, y_test):.4f}")
with torch.no_grad():
    for p in model(x_test[:5]).softmax(1):
        print(f"predicted {p.argmax()} with {p.max():.1%} confidence")
