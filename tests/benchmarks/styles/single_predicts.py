# %%
import keras

SEED = 0
EPOCHS = 2
BATCH_SIZE = 32

keras.utils.set_random_seed(SEED)
(x_train, y_train), (x_test, y_test) = keras.datasets.fashion_mnist.load_data()
x_train = x_train.reshape(-1, 784).astype("float32") / 255
x_test = x_test.reshape(-1, 784).astype("float32") / 255

# %%
model = keras.Sequential(
    [
        keras.Input((784,)),
        keras.layers.Dense(128, activation="relu"),
        keras.layers.Dense(64, activation="relu"),
        keras.layers.Dense(10, activation="softmax"),
    ]
)
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(x_train, y_train, batch_size=BATCH_SIZE, epochs=EPOCHS, validation_split=0.1, verbose=2)

# %%
guesses = [model.predict(x_test[row : row + 1], verbose=0).argmax() for row in range(300)]
print(f"{(guesses == y_test[:300]).sum()} of the first 300 are right")

# %%
print(f"Test accuracy: {model.evaluate(x_test, y_test, verbose=0)[1]:.4f}")
