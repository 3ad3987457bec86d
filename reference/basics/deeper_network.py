# %% [markdown]
# # A deeper network
#
# Both networks get the same images, batches and stopping rule, so only their layers differ.

# %%
import keras
import matplotlib.pyplot as plt

SEED = 42
EPOCHS = 10
BATCH_SIZE = 128
DROPOUT = 0.2
PATIENCE = 3
VALIDATION_SHARE = 0.1
COMPARE = True  # also train the digit classifier

keras.utils.set_random_seed(SEED)

(images, y_train), (test_images, y_test) = keras.datasets.mnist.load_data()
x_train = images.reshape(-1, 784).astype("float32") / 255
x_test = test_images.reshape(-1, 784).astype("float32") / 255


# %%
def train(widths: list[int], dropout: float) -> list[float]:
    """Trains a fresh network, prints its test accuracy, and returns its validation losses."""
    model = keras.Sequential([keras.Input(shape=(784,))])
    for units in widths:
        model.add(keras.layers.Dense(units, activation="relu"))
        if dropout:
            model.add(keras.layers.Dropout(dropout))
    model.add(keras.layers.Dense(10, activation="softmax"))
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    history = model.fit(
        x_train,
        y_train,
        validation_split=VALIDATION_SHARE,
        epochs=EPOCHS,
        batch_size=BATCH_SIZE,
        callbacks=[keras.callbacks.EarlyStopping(patience=PATIENCE, restore_best_weights=True)],
        verbose=2,
    )
    _, accuracy = model.evaluate(x_test, y_test, verbose=0)
    print(f"{widths}: {model.count_params():,} parameters, test accuracy {accuracy:.2%}")
    return history.history["val_loss"]


losses = {"256-128-64 with Dropout": train([256, 128, 64], DROPOUT)}
if COMPARE:
    losses["128-64"] = train([128, 64], dropout=0)

# %%
for name, curve in losses.items():
    plt.plot(range(1, len(curve) + 1), curve, marker="o", label=name)
plt.xlabel("epoch")
plt.ylabel("validation loss")
plt.legend()
plt.show()

# %% [markdown]
# ## Answer
#
# The deeper network is a little more accurate, by some tenths of a point for more than twice the
# parameters. Another seed moves either figure by nearly as much, so one run of each is weak
# evidence. The smaller network already gets most of what dense layers can get from MNIST.
#
# It does not really converge faster. Its validation loss is somewhat lower after the same number of
# epochs, but each epoch takes about twice as long. Dropout slows the fit to the training images,
# and in return the validation loss goes on falling for longer before overfitting sets in.
