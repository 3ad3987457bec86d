# %% [markdown]
# # One neuron
#
# It weighs its inputs, adds its bias, and squashes the sum to between 0 and 1.

# %%
import numpy as np


def neuron(inputs, weights, bias):
    z = np.dot(inputs, weights) + bias
    return 1 / (1 + np.exp(-z))


# %%
WEIGHTS = [0.5, 0.3, 0.8]  # sunny, weekend, a friend comes along
BIAS = -0.2

for day in ([1, 0, 1], [1, 1, 1], [0, 0, 0]):
    print(f"{day}: {neuron(day, WEIGHTS, BIAS):.4f}")

# %% [markdown]
# ## Answer
#
# The friend matters most: all inputs are 0 or 1, and that one has the largest weight. The bias is
# the neuron's leaning before it hears anything. It is negative, so with no reason to go the output
# is below one half, and the reasons must add up to more than 0.2 before the neuron favours a walk.
