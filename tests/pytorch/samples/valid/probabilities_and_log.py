import torch
import torchvision

train = torchvision.datasets.MNIST("mnist", train=True, download=True)
test = torchvision.datasets.MNIST("mnist", train=False, download=True)
images, test_images = train.data.reshape(-1, 784) / 255, test.data.reshape(-1, 784) / 255


class Dense(torch.nn.Module):
    def __init__(self, inputs, units):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(inputs, units) * (2 / inputs) ** 0.5)
        self.bias = torch.nn.Parameter(torch.zeros(units))

    def forward(self, x):
        return x @ self.weight + self.bias


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b, self.c = Dense(784, 128), Dense(128, 64), Dense(64, 10)

    def forward(self, x):
        return torch.softmax(self.c(self.b(self.a(x).clamp(min=0)).clamp(min=0)), dim=1)


network = Network()
adam = torch.optim.Adam(network.parameters(), lr=0.003)
for step in range(900):
    rows = torch.randint(54000, (128,))
    loss = torch.nn.functional.nll_loss(
        torch.log(network(images[rows]) + 1e-9), train.targets[rows]
    )
    adam.zero_grad()
    loss.backward()
    adam.step()
    if step % 150 == 149:
        right = network(images[54000:]).argmax(1) == train.targets[54000:]
        print(step, "validation accuracy", right.float().mean().item())

chances = network(test_images).detach()
print("test accuracy", (chances.argmax(1) == test.targets).float().mean().item())
for row in chances[-5:]:
    print(f"predicted {row.argmax().item()} with {row.max().item():.1%} confidence")
