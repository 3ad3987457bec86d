# %% [markdown]
# # The perceptron
#
# The simplest neuron: a weighted sum, and a step.

# %%
from itertools import product

import numpy as np


def weighted_sum(x, w, b):
    return np.dot(x, w) + b


def perceptron(x, w, b):
    return int(weighted_sum(x, w, b) >= 0)


# %% [markdown]
# With both weights at 1, the sum counts the inputs that are on, and the bias sets how many it
# takes. NAND is AND with every sign turned.

# %%
GATES = {"and": ([1, 1], -1.5), "or": ([1, 1], -0.5), "nand": ([-1, -1], 1.5)}


def gate(name):
    return GATES[name]


for pair in product((0, 1), repeat=2):
    outputs = {name: perceptron(pair, *weights) for name, weights in GATES.items()}
    xor = perceptron([outputs["or"], outputs["nand"]], *GATES["and"])
    print(pair, outputs, "xor:", xor)

# %% [markdown]
# ## Answer
#
# The inputs for which a perceptron fires all lie on one side of the straight line w.x + b = 0. XOR
# is 1 at two opposite corners of the unit square and 0 at the other two, and no line has the first
# pair on one side and the second on the other. It takes a hidden layer: one perceptron computes OR,
# another NAND, and a third the AND of those two, as in the table above.
