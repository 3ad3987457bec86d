# %% [markdown]
# # Backpropagation
#
# One pass forwards to find the error, and one backwards to share it out among the weights.

# %%
import numpy as np


def example_loss(p, y):
    return 0.5 * np.sum((p - y) ** 2)


def batch_cost(P, Y):
    return np.mean([example_loss(p, y) for p, y in zip(P, Y, strict=True)])


def forward(X, W1, b1, W2, b2):
    H = np.tanh(X @ W1 + b1)
    return H, H @ W2 + b2


def gradients(X, Y, W1, b1, W2, b2):
    H, P = forward(X, W1, b1, W2, b2)
    output_error = (P - Y) / len(X)  # the cost's slope at each prediction
    hidden_error = (output_error @ W2.T) * (1 - H**2)  # and at each input of tanh
    dW2, db2 = H.T @ output_error, output_error.sum(axis=0)
    dW1, db1 = X.T @ hidden_error, hidden_error.sum(axis=0)
    return dW1, db1, dW2, db2


def update(params, grads, lr):
    return [param - lr * grad for param, grad in zip(params, grads, strict=True)]


# %% [markdown]
# Together they learn XOR, which one perceptron cannot.

# %%
rng = np.random.default_rng(0)
inputs = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
targets = np.array([[0.0], [1.0], [1.0], [0.0]])
network = [rng.normal(size=(2, 4)), np.zeros(4), rng.normal(size=(4, 1)), np.zeros(1)]
for step in range(501):
    if step % 100 == 0:
        print(f"step {step}: cost {batch_cost(forward(inputs, *network)[1], targets):.5f}")
    network = update(network, gradients(inputs, targets, *network), 0.3)

# %% [markdown]
# ## Answer
#
# A hidden weight changes the cost only through the layers after it, so by the chain rule its
# gradient contains theirs. Going backwards, each layer's error is computed once and reused, and all
# gradients together cost about as much as a forward pass. The mean keeps the gradient the same size
# whatever the batch: with a sum, doubling the batch would double every step.
