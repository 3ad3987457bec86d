# %% [markdown]
# # A confidence report
#
# A softmax output says more than which digit won: it also says by how much, and which came second.

# %%
from typing import NamedTuple

import keras
import matplotlib.pyplot as plt
import numpy as np
import tensorflow as tf

SEED = 42
DATASET = "mnist"
EPOCHS = 5
BATCH_SIZE = 64
VALIDATION_SHARE = 0.1
SHUFFLE_SPLIT = False

keras.utils.set_random_seed(SEED)
print("TensorFlow runs on:", "GPU" if tf.config.list_physical_devices("GPU") else "CPU")

# %% [markdown]
# ## Train the classifier


# %%
def prepare(pixels: np.ndarray) -> np.ndarray:
    """Flatten one image or many into rows of 784 values from 0 to 1."""
    return pixels.reshape(-1, 784).astype("float32") / 255


(images, labels), (test_images, y_test) = getattr(keras.datasets, DATASET).load_data()

order = np.arange(len(images))
if SHUFFLE_SPLIT:
    order = np.random.default_rng(SEED).permutation(order)
train_rows, val_rows = np.split(order, [round(len(order) * (1 - VALIDATION_SHARE))])
x_train, y_train = prepare(images[train_rows]), labels[train_rows]
x_val, y_val = prepare(images[val_rows]), labels[val_rows]

# %%
model = keras.Sequential(
    [
        keras.Input(shape=(784,)),
        keras.layers.Dense(128, activation="relu"),
        keras.layers.Dense(64, activation="relu"),
        keras.layers.Dense(10, activation="softmax"),
    ]
)
model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(
    x_train,
    y_train,
    validation_data=(x_val, y_val),
    epochs=EPOCHS,
    batch_size=BATCH_SIZE,
    verbose=2,
)

# %% [markdown]
# ## The function
#
# It takes a raw image and prepares it as the training images were. Keras wants a batch even for one
# image, and `prepare` gives it one, of shape (1, 784).


# %%
class Prediction(NamedTuple):
    """The two likeliest classes of one image."""

    top_class: int
    top_probability: float
    runner_up_class: int
    runner_up_probability: float


def predict_with_confidence(model: keras.Model, image: np.ndarray) -> Prediction:
    """Classify one image with pixels from 0 to 255."""
    probabilities = model.predict(prepare(image), verbose=0)[0]
    top, second = np.argsort(probabilities)[::-1][:2]
    return Prediction(
        int(top), float(probabilities[top]), int(second), float(probabilities[second])
    )


# %% [markdown]
# ## Three hits and three misses

# %%
test_probabilities = model.predict(prepare(test_images), verbose=0)
correct = test_probabilities.argmax(axis=1) == y_test
print(f"Test accuracy: {correct.mean():.4f}")

examples = [*np.flatnonzero(correct)[:3], *np.flatnonzero(~correct)[:3]]
fig, axes = plt.subplots(2, 3, figsize=(9, 6), layout="constrained")
for row, ax in zip(examples, axes.flat, strict=True):
    result = predict_with_confidence(model, test_images[row])
    verdict = f"{'Hit' if correct[row] else 'Miss'}, true digit {y_test[row]}"
    guesses = (
        f"{result.top_class} ({result.top_probability:.1%}), "
        f"then {result.runner_up_class} ({result.runner_up_probability:.1%})"
    )
    print(f"{verdict}: {guesses}")
    ax.imshow(test_images[row], cmap="gray")
    ax.set_title(f"{verdict}\n{guesses}")
    ax.axis("off")
plt.show()

# %% [markdown]
# ## Does the pattern hold?
#
# Six images are an anecdote, so here is the whole test set.

# %%
confidence = test_probabilities.max(axis=1)
runner_up = np.argsort(test_probabilities, axis=1)[:, -2]
flagged = confidence < 0.9
print(f"Median confidence on hits:   {np.median(confidence[correct]):.3f}")
print(f"Median confidence on misses: {np.median(confidence[~correct]):.3f}")
print(f"The runner-up is the true digit in {(runner_up == y_test)[~correct].mean():.0%} of misses")
print(
    f"Reviewing everything below 0.9 takes {flagged.mean():.1%} of the images "
    f"and catches {flagged[~correct].mean():.0%} of the misses"
)

# %% [markdown]
# ## Answer
#
# The misses tend to come with lower confidence. On a typical hit the top probability is close to
# one; on a typical miss the network hesitates between two similar digits, and the runner-up is
# often the true class.
#
# TecnoMarket can turn that into a rule: accept a reading automatically above a confidence
# threshold, and send the rest to a person, with both candidates on screen. Reviewing a small share
# of the images then catches a large share of the errors. The threshold should be chosen on the
# validation images, by weighing the cost of a review against that of a mistake. Some misses are
# confident, so the rule reduces errors but does not remove them.
