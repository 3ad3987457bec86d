# %% [markdown]
# # Activation functions
#
# Each is one line of mathematics. The care goes into keeping every exponential small.

# %%
import matplotlib.pyplot as plt
import numpy as np


def sigmoid(z):
    # The two forms are equal, and each is safe on its own side of 0.
    small = np.exp(-np.abs(z))
    return np.where(z >= 0, 1 / (1 + small), small / (1 + small))


def tanh(z):
    return np.tanh(z)


def relu(z):
    return np.maximum(z, 0)


def prelu(z, alpha):
    return np.where(z > 0, z, alpha * z)


def leaky_relu(z):
    return prelu(z, 0.01)


def elu(z, alpha):
    # np.where computes both sides, so the unused one must be safe too.
    return np.where(z > 0, z, alpha * np.expm1(np.minimum(z, 0)))


def softmax(z):
    # Shifting a row leaves its ratios as they were, and makes its largest exponent 0.
    powers = np.exp(z - z.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


# %%
grid = np.linspace(-4, 4, 101)
for function in (sigmoid, tanh, relu):
    plt.plot(grid, function(grid), label=function.__name__)
plt.plot(grid, elu(grid, 1.0), "--", label="elu")
plt.legend()
plt.show()
print(softmax(np.array([1000.0, 999.0, 0.0])))

# %% [markdown]
# ## Answer
#
# Far from 0 the sigmoid is flat on both sides, so a saturated unit passes almost no gradient back.
# ReLU keeps a slope of 1 however large its input, but has no slope at all on the left: a unit whose
# input is negative for every example never changes again. Leaky ReLU, PReLU and ELU give the left
# side a slope (fixed, learnt, or fading smoothly), so such a unit can recover.
