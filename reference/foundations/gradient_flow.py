# %% [markdown]
# # Gradient flow
#
# How much of the gradient reaches each layer of a deep network?

# %%
import matplotlib.pyplot as plt
import numpy as np

rng = np.random.default_rng(0)

# Each activation, and its slope in terms of its own output.
ACTIVATIONS = {
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda h: h * (1 - h)),
    "relu": (lambda z: np.maximum(z, 0), lambda h: h > 0),
}


def gradient_norms(x, weights, activation):
    function, slope = ACTIVATIONS[activation]
    outputs = [x]
    for W in weights:
        outputs.append(function(outputs[-1] @ W))

    error = np.ones_like(outputs[-1])  # the cost is a plain sum
    norms = []
    for layer in reversed(range(len(weights))):
        error = error * slope(outputs[layer + 1])
        norms.append(np.linalg.norm(np.outer(outputs[layer], error)))
        error = weights[layer] @ error
    return norms[::-1]


def initial_weights(fan_in, fan_out, scheme):
    variance = {"glorot": 2 / (fan_in + fan_out), "he": 2 / fan_in}[scheme]
    return rng.normal(0, np.sqrt(variance), (fan_in, fan_out))


def clip_by_norm(grads, max_norm):
    norm = np.sqrt(sum(np.sum(grad**2) for grad in grads))
    if norm <= max_norm:
        return grads
    return [grad * max_norm / norm for grad in grads]


# %%
example = rng.normal(size=32)
for activation, scheme, factor in [
    ("sigmoid", "glorot", 1),
    ("relu", "he", 1),
    ("relu", "he", 0.3),
    ("relu", "he", 3),
]:
    network = [factor * initial_weights(32, 32, scheme) for _ in range(10)]
    label = f"{activation}, {factor} x {scheme}"
    plt.plot(range(1, 11), np.log10(gradient_norms(example, network, activation)), label=label)
plt.xlabel("layer")
plt.ylabel("log10 of the gradient's norm")
plt.legend()
plt.show()

# %% [markdown]
# ## Answer
#
# In the sigmoid network the norm falls about fourfold with each layer back, because every layer
# multiplies the error by a slope of 0.25 at most; the first layers hardly learn. An active ReLU has
# slope 1, so its norms stay level. Their level depends on the starting weights: a factor in every
# layer compounds, and makes all gradients vanish or explode. He's rule keeps that factor near 1.
# Clipping caps a gradient that explodes during training, but cannot bring back one that vanished.
