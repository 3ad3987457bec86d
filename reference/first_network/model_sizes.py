# %% [markdown]
# # Model sizes
#
# Three networks on MNIST, alike in everything but their hidden layers. Choosing between models is
# the job of the validation images, so the test set is not touched.

# %%
import keras
import numpy as np
import pandas as pd
import tensorflow as tf

SEED = 42
EPOCHS = 5
BATCH_SIZE = 64
VALIDATION_SHARE = 0.1
SHUFFLE_SPLIT = False

HIDDEN_LAYERS = {"784-10": (), "784-32-10": (32,), "784-128-64-10": (128, 64)}

keras.utils.set_random_seed(SEED)
print("TensorFlow runs on:", "GPU" if tf.config.list_physical_devices("GPU") else "CPU")

# %% [markdown]
# ## The data
#
# The split is made once, so that all three networks are judged on the same images.


# %%
def prepare(pixels: np.ndarray) -> np.ndarray:
    """Flatten one image or many into rows of 784 values from 0 to 1."""
    return pixels.reshape(-1, 784).astype("float32") / 255


(images, labels), _ = keras.datasets.mnist.load_data()

order = np.arange(len(images))
if SHUFFLE_SPLIT:
    order = np.random.default_rng(SEED).permutation(order)
train_rows, val_rows = np.split(order, [round(len(order) * (1 - VALIDATION_SHARE))])
x_train, y_train = prepare(images[train_rows]), labels[train_rows]
x_val, y_val = prepare(images[val_rows]), labels[val_rows]

# %% [markdown]
# ## The three networks


# %%
def build_classifier(hidden: tuple[int, ...]) -> keras.Model:
    """Return a fresh ten-class network with these hidden layers."""
    model = keras.Sequential([keras.Input(shape=(784,))])
    for units in hidden:
        model.add(keras.layers.Dense(units, activation="relu"))
    model.add(keras.layers.Dense(10, activation="softmax"))
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


# %%
rows = []
for name, hidden in HIDDEN_LAYERS.items():
    model = build_classifier(hidden)
    history = model.fit(
        x_train,
        y_train,
        validation_data=(x_val, y_val),
        epochs=EPOCHS,
        batch_size=BATCH_SIZE,
        verbose=0,
    )
    rows.append((name, model.count_params(), history.history["val_accuracy"][-1]))

table = pd.DataFrame(rows, columns=["network", "parameters", "validation accuracy"])
print(table.round(4).to_string(index=False))

# %% [markdown]
# ## Answer
#
# The first jump is clearly worth it. With no hidden layer the model is linear: it holds one
# template per digit. A hidden ReLU layer adds non-linearity, so the network can recognise several
# ways of writing the same digit, and going from 7,850 to 25,450 parameters gives most of the gain.
#
# The second jump shows diminishing returns. It takes 109,386 parameters, over four times as many,
# and buys much less: a point or so. That is worth paying when every misread digit is expensive, as
# in a postcode on a parcel. Where memory or speed is tight, the middle network is the better deal.
