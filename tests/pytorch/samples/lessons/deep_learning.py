import copy
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from torch import nn

table = pd.read_csv("churn.csv")
raw, raw_test, labels, y_test = train_test_split(
    table.drop(columns="churn"), table.churn, test_size=0.2, random_state=0
)
scaler = StandardScaler().fit(raw)
x, x_test = (torch.tensor(scaler.transform(each)).float() for each in (raw, raw_test))
y = torch.tensor(labels.to_numpy()).float()[:, None]
criterion = nn.BCEWithLogitsLoss()


def build(widths, dropout=0):
    layers = []
    for inputs, units in zip([5, *widths], widths):
        layers += [nn.Linear(inputs, units), nn.ReLU()] + [nn.Dropout(dropout)] * bool(dropout)
    return nn.Sequential(*layers, nn.Linear(widths[-1], 1))


def run_epoch(model, optimizer):
    model.train()
    losses = []
    for rows in torch.randperm(640).split(128):
        optimizer.zero_grad()
        loss = criterion(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    model.eval()
    with torch.no_grad():
        return np.mean(losses), criterion(model(x[640:]), y[640:]).item()


def train_with_stopping(model):
    optimizer, history = torch.optim.Adam(model.parameters(), 0.005), []
    best, waited = np.inf, 0
    for epoch in range(100):
        history.append(run_epoch(model, optimizer))
        waited += 1
        if history[-1][1] < best:
            best, waited, weights = history[-1][1], 0, copy.deepcopy(model.state_dict())
        if waited == 5:
            break
    model.load_state_dict(weights)
    return history


example = build([64, 32, 16], 0.2)
start = time.perf_counter()
stopped = train_with_stopping(example)
print(f"network: {time.perf_counter() - start:.2f} s")
print(f"network F1: {f1_score(y_test, example(x_test)[:, 0] > 0):.3f}")
start = time.perf_counter()
boosting = HistGradientBoostingClassifier().fit(raw, labels)
print(f"boosting: {time.perf_counter() - start:.2f} s")
print(f"boosting F1: {f1_score(y_test, boosting.predict(raw_test)):.3f}")

plain = build([64, 32, 16])
optimizer = torch.optim.Adam(plain.parameters(), 0.003)
overfitted = [run_epoch(plain, optimizer) for epoch in range(300)]
for history in (stopped, overfitted):
    plt.figure()
    plt.plot([pair[0] for pair in history], label="training")
    plt.plot([pair[1] for pair in history], label="validation")
    plt.legend()

for name, widths in {"wide": [112], "medium": [64, 32, 16], "deep": [19] * 6}.items():
    accuracies = []
    for seed in range(5):
        torch.manual_seed(seed + 10)
        model = build(widths)
        train_with_stopping(model)
        accuracies.append(np.mean((model(x_test)[:, 0] > 0).numpy() == y_test))
    print(f"{name}: mean test accuracy {np.mean(accuracies):.4f}")
