# %% [markdown]
# # Training curves
#
# The same 64-32-16 network is trained twice on MercaFresh's customers: once with Dropout and early
# stopping, and once with neither, for 300 epochs.

# %%
import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import tensorflow as tf
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

SEED = 42
TEST_SHARE = 0.2
VALIDATION_SHARE = 0.2
BATCH_SIZE = 32
DROPOUT = 0.3
BATCH_NORM = False
PATIENCE = 15
MAX_EPOCHS = 200

keras.utils.set_random_seed(SEED)
print("TensorFlow runs on:", "GPU" if tf.config.list_physical_devices("GPU") else "CPU")

# %% [markdown]
# ## The data
#
# The test rows are set aside first, so that the scaler learns nothing from them.

# %%
customers = pd.read_csv("churn.csv")
features = customers.drop(columns="churn").to_numpy(dtype="float32")
labels = customers["churn"].to_numpy()
x_train, x_test, y_train, y_test = train_test_split(
    features, labels, test_size=TEST_SHARE, stratify=labels, random_state=SEED
)
scaler = StandardScaler()
x_train = scaler.fit_transform(x_train)
x_test = scaler.transform(x_test)
print(f"{len(x_train)} training rows, {len(x_test)} test rows, {labels.mean():.0%} churn")

# %% [markdown]
# ## The network
#
# Each call builds a new model. Fitting an old one again would carry on from its trained weights.


# %%
def build_network(dropout: float) -> keras.Model:
    """Return a fresh 64-32-16 network; a rate of 0 leaves Dropout out."""
    model = keras.Sequential([keras.Input(shape=(5,))])
    for position, units in enumerate((64, 32, 16)):
        if dropout and position > 0:
            model.add(keras.layers.Dropout(dropout))
        model.add(keras.layers.Dense(units, activation="relu"))
        if BATCH_NORM:
            model.add(keras.layers.BatchNormalization())
    model.add(keras.layers.Dense(1, activation="sigmoid"))
    model.compile(optimizer="adam", loss="binary_crossentropy", metrics=["accuracy"])
    return model


# %% [markdown]
# ## With both remedies

# %%
regularised = build_network(DROPOUT)
regularised_history = regularised.fit(
    x_train,
    y_train,
    validation_split=VALIDATION_SHARE,
    epochs=MAX_EPOCHS,
    batch_size=BATCH_SIZE,
    callbacks=[keras.callbacks.EarlyStopping(patience=PATIENCE, restore_best_weights=True)],
    verbose=0,
)

# %% [markdown]
# ## With neither

# %%
plain = build_network(dropout=0.0)
plain_history = plain.fit(
    x_train,
    y_train,
    validation_split=VALIDATION_SHARE,
    epochs=300,
    batch_size=BATCH_SIZE,
    verbose=0,
)

# %% [markdown]
# ## The curves
#
# Both panels share one loss axis, so that the gaps can be compared by eye.

# %%
runs = {
    "Dropout and early stopping": regularised_history.history,
    "Neither, 300 epochs": plain_history.history,
}
fig, axes = plt.subplots(1, 2, figsize=(11, 4), sharey=True, layout="constrained")
for ax, (title, curves) in zip(axes, runs.items(), strict=True):
    epochs = np.arange(1, len(curves["loss"]) + 1)
    best = np.argmin(curves["val_loss"])
    ax.plot(epochs, curves["loss"], label="loss")
    ax.plot(epochs, curves["val_loss"], label="val_loss")
    ax.axvline(epochs[best], color="grey", linestyle=":", label="lowest val_loss")
    ax.set(title=title, xlabel="epoch", ylabel="binary cross-entropy")
    ax.legend()
    print(
        f"{title}: val_loss is lowest at epoch {epochs[best]} ({curves['val_loss'][best]:.3f}) "
        f"and ends at {curves['val_loss'][-1]:.3f} in epoch {epochs[-1]}"
    )
plt.show()

# %%
for title, network in zip(runs, (regularised, plain), strict=True):
    test_loss, test_accuracy = network.evaluate(x_test, y_test, verbose=0)
    print(f"{title}: test loss {test_loss:.3f}, test accuracy {test_accuracy:.3f}")

# %% [markdown]
# ## Answer
#
# The 300-epoch network overfits. Its validation loss bottoms out early and then climbs, while its
# training loss keeps falling, with small bumps on the way. From that minimum on, it is memorising
# the noise in its training rows, and it grows ever more confident about new customers whom it gets
# wrong.
#
# Dropout slows the memorising. It switches off a random set of neurons at every step, so the
# network cannot rely on any one of them to recognise a particular customer, and the training and
# validation curves stay close together.
#
# Early stopping leaves the learning as it is and picks the moment to quit. It halts once the
# validation loss has stopped improving and restores the weights from the minimum, so the model we
# keep is the one from before the climb.
