# %% [markdown]
# # Dropout
#
# This is "inverted" dropout, as in Keras: all the work is done in training.

# %%
import numpy as np

rng = np.random.default_rng(0)


def dropout(x, rate, training):
    if not training:
        return x
    keep = rng.random(x.shape) >= rate
    return x * keep / (1 - rate)


# %%
ones = np.ones((100, 100))
thinned = dropout(ones, 0.3, training=True)
print(f"In training:   {np.mean(thinned == 0):.1%} dropped, mean {thinned.mean():.3f}")
print(f"In prediction: mean {dropout(ones, 0.3, training=False).mean():.3f}")

# %% [markdown]
# ## Answer
#
# Any unit may be missing in any step, so no unit can count on particular others, and the network
# cannot memorise examples in fragile combinations of them. In effect many thinned networks are
# trained with shared weights. In prediction we want their average, and the same answer every time.
# The whole network gives about that, since the scaling in training kept every expected value.
