import torch
from torch import nn, optim
from torch.utils.data import DataLoader, SubsetRandomSampler, TensorDataset
from torchvision.datasets import MNIST


def tensors(train):
    digits = MNIST("~/.pytorch/MNIST_data/", train=train, download=True)
    return TensorDataset((digits.data.float() / 255 - 0.5) / 0.5, digits.targets)


trainset, testset = tensors(True), tensors(False)
order = torch.randperm(len(trainset)).tolist()
trainloader = DataLoader(trainset, 128, sampler=SubsetRandomSampler(order[6000:]))
validloader = DataLoader(trainset, 128, sampler=SubsetRandomSampler(order[:6000]))
model = nn.Sequential(
    nn.Linear(784, 128),
    nn.ReLU(inplace=True),
    nn.Linear(128, 64),
    nn.ReLU(inplace=True),
    nn.Linear(64, 10),
    nn.LogSoftmax(dim=1),
)
criterion = nn.NLLLoss()
optimizer = optim.Adam(model.parameters(), lr=0.003)
schedule = optim.lr_scheduler.StepLR(optimizer, 2, 0.4)
for e in range(3):
    for images, labels in trainloader:
        loss = criterion(model.forward(images.view(images.shape[0], -1)), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    schedule.step()
    valid_loss = 0
    for images, labels in validloader:
        valid_loss += criterion(model.forward(images.view(images.shape[0], -1)), labels).item()
    print("Validation loss: {:.3f}".format(valid_loss / len(validloader)))

hits = 0
for images, labels in DataLoader(testset, 128, shuffle=True):
    hits += (model.forward(images.view(-1, 784)).argmax(1) == labels).sum().item()
print("Model Accuracy =", hits / len(testset))
for i in range(5):
    ps = torch.exp(model.forward(testset[i][0].view(1, 784)))
    top_p, top_class = ps.topk(1, dim=1)
    print("predicted %d with %.1f%% confidence" % (top_class.item(), 100 * top_p.item()))
