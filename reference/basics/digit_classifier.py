# %% [markdown]
# # A digit classifier
#
# From 784 pixels to ten probabilities, through two hidden layers.

# %%
import keras

SEED = 42
EPOCHS = 5
BATCH_SIZE = 32
VALIDATION_SHARE = 0.1

keras.utils.set_random_seed(SEED)

(images, y_train), (test_images, y_test) = keras.datasets.mnist.load_data()
x_train = images.reshape(-1, 784).astype("float32") / 255
x_test = test_images.reshape(-1, 784).astype("float32") / 255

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
model.fit(
    x_train,
    y_train,
    validation_split=VALIDATION_SHARE,
    epochs=EPOCHS,
    batch_size=BATCH_SIZE,
    verbose=2,
)

# %%
test_loss, test_accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Test accuracy: {test_accuracy:.2%}")

# %% [markdown]
# Each prediction is ten probabilities. The largest names the digit, and is the confidence in it.

# %%
for chances, label in zip(model.predict(x_test[:5], verbose=0), y_test, strict=False):
    print(f"predicted {chances.argmax()} with {chances.max():.1%} confidence (true: {label})")

# %% [markdown]
# ## Answer
#
# Training accuracy is measured on the images that the network learns from, so it flatters: some of
# them are simply remembered. Validation accuracy shows after each epoch how it does on images that
# it does not learn from, and so when to stop. Since I make choices by it, it is not quite neutral
# either. I would quote the test accuracy, because those images played no part in anything.
