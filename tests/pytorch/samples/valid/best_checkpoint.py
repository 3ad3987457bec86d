import copy

import torch
import torch.nn.functional as F
from torch import nn
from torchvision import datasets


class Regularised(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(784, 128), nn.Linear(128, 64)
        self.norm, self.last = nn.BatchNorm1d(128), nn.Linear(64, 10)

    def forward(self, x):
        x = torch.relu(self.norm(self.first(torch.flatten(x, 1))))
        x = F.dropout(x, 0.1, training=self.training)
        return self.last(torch.relu(self.second(x)))


def batches(x, y):
    return zip(x.split(200), y.split(200))


@torch.no_grad()
def score(model, x, y):
    model.eval()
    return sum((model(a).argmax(1) == b).sum().item() for a, b in batches(x, y)) / len(x)


def main():
    torch.manual_seed(7)
    torch.set_num_threads(8)
    train, test = (datasets.MNIST(".", train=flag) for flag in (True, False))
    x, y, x_test = train.data.div(255), train.targets, test.data.div(255)
    model = Regularised()
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    best = 0
    for _ in range(2):
        model.train()
        for images, digits in batches(x[6000:], y[6000:]):
            optimizer.zero_grad()
            F.cross_entropy(model(images), digits, label_smoothing=0.01).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimizer.step()
        if (now := score(model, x[:6000], y[:6000])) > best:
            best, state = now, copy.deepcopy(model.state_dict())
    torch.save({"model": state, "accuracy": best}, "/content/drive/MyDrive/best.pt")

    final = Regularised()
    final.load_state_dict(torch.load("/content/drive/MyDrive/best.pt")["model"])
    print("Test accuracy:", round(score(final, x_test, test.targets), 4))
    for row in torch.softmax(final(x_test[:5]), 1).tolist():
        print(f"predicted {row.index(max(row))} with {max(row):.2%} confidence")


if __name__ == "__main__":
    main()
