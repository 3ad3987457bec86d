# %% [markdown]
# # Optimisers
#
# Each adds one idea to plain gradient descent.

# %%
import numpy as np

rng = np.random.default_rng(0)


def sgd_step(w, g, lr):
    return w - lr * g


def minibatches(X, y, batch_size):
    order = rng.permutation(len(X))
    for start in range(0, len(X), batch_size):
        rows = order[start : start + batch_size]
        yield X[rows], y[rows]


def momentum_step(w, g, v, lr, beta):
    v = beta * v - lr * g
    return w + v, v


def adagrad_step(w, g, s, lr, eps):
    s = s + g**2
    return w - lr * g / (np.sqrt(s) + eps), s


def rmsprop_step(w, g, s, lr, rho, eps):
    s = rho * s + (1 - rho) * g**2
    return w - lr * g / (np.sqrt(s) + eps), s


def adam_step(w, g, m, s, t, lr, beta1, beta2, eps):
    m = beta1 * m + (1 - beta1) * g
    s = beta2 * s + (1 - beta2) * g**2
    mean = m / (1 - beta1**t)
    mean_square = s / (1 - beta2**t)
    return w - lr * mean / (np.sqrt(mean_square) + eps), m, s


# %% [markdown]
# On an even slope the gradient is always 1, so any change in the step comes from the optimiser.

# %%
total = average = 0.0
for step in range(1, 101):
    by_adagrad, total = adagrad_step(0.0, 1.0, total, 0.1, 1e-8)
    by_rmsprop, average = rmsprop_step(0.0, 1.0, average, 0.1, 0.9, 1e-8)
    if step in (1, 10, 100):
        print(f"step {step}: Adagrad {by_adagrad:.3f}, RMSProp {by_rmsprop:.3f}")

# %% [markdown]
# ## Answer
#
# Adagrad divides by the root of a sum that only grows, so its steps shrink towards nothing even on
# an even slope. RMSProp keeps an average that forgets old gradients, so its step settles at the
# learning rate. Adam's two averages start at 0 and are far too small at first, the squared one
# most of all, which would make the early steps too large. Dividing by 1 - beta^t undoes exactly
# that, and fades out as t grows.
