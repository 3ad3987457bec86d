import numpy as np
from keras.datasets import mnist
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split

(X, y), (X_test, y_test) = mnist.load_data()
X, X_test = X.reshape(-1, 784) / 255.0, X_test.reshape(-1, 784) / 255.0
X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=0.1, stratify=y)

import torch

net = torch.nn.Sequential()
for name, size in {"hidden1": (784, 128), "hidden2": (128, 64)}.items():
    net.add_module(name, torch.nn.Linear(*size))
    net.add_module(name + "_relu", torch.nn.ReLU())
net.add_module("out", torch.nn.Linear(64, 10))
net = net.double()
opt = torch.optim.Adam(net.parameters(), lr=0.003)
one_hot = np.eye(10)[y_train]

for epoch in range(2):
    for start in range(0, len(X_train), 128):
        logits = net(torch.from_numpy(X_train[start : start + 128]))
        loss = torch.nn.CrossEntropyLoss()(logits, torch.from_numpy(one_hot[start : start + 128]))
        opt.zero_grad()
        loss.backward()
        opt.step()
    print("val", accuracy_score(y_val, net(torch.tensor(X_val)).argmax(1)))

probabilities = torch.softmax(net(torch.tensor(X_test)), 1).detach().numpy()
print("test accuracy", accuracy_score(y_test, probabilities.argmax(1)))
for p in probabilities[:5]:
    print("digit", p.argmax(), "confidence", round(p.max(), 3))
