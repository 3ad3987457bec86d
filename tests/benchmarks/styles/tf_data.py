# %%
import keras
import tensorflow as tf

SEED = 0
EPOCHS = 5
BATCH_SIZE = 32

keras.utils.set_random_seed(SEED)
(x_train, y_train), (x_test, y_test) = keras.datasets.fashion_mnist.load_data()


def flattened(image, label):
    return tf.reshape(tf.cast(image, tf.float32) / 255, (784,)), label


def stream(images, labels):
    return tf.data.Dataset.from_tensor_slices((images, labels)).map(flattened)


train = stream(x_train[6000:], y_train[6000:]).shuffle(10_000).batch(BATCH_SIZE).prefetch(1)
validation = stream(x_train[:6000], y_train[:6000]).batch(BATCH_SIZE)
test = stream(x_test, y_test).batch(BATCH_SIZE)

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
model.fit(train, epochs=EPOCHS, validation_data=validation, verbose=2)

# %%
print(f"Test accuracy: {model.evaluate(test, verbose=0)[1]:.4f}")
