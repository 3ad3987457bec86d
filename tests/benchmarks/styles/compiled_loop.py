# %%
import keras
import tensorflow as tf

SEED = 0
EPOCHS = 5
BATCH_SIZE = 64

keras.utils.set_random_seed(SEED)
(x_train, y_train), (x_test, y_test) = keras.datasets.fashion_mnist.load_data()
x_train = x_train.reshape(-1, 784).astype("float32") / 255
x_test = x_test.reshape(-1, 784).astype("float32") / 255
batches = tf.data.Dataset.from_tensor_slices((x_train, y_train)).shuffle(10_000).batch(BATCH_SIZE)

# %%
model = keras.Sequential(
    [
        keras.Input((784,)),
        keras.layers.Dense(128, activation="relu"),
        keras.layers.Dense(64, activation="relu"),
        keras.layers.Dense(10, activation="softmax"),
    ]
)
optimizer = keras.optimizers.Adam()
cross_entropy = keras.losses.SparseCategoricalCrossentropy()


@tf.function
def step(x, y):
    with tf.GradientTape() as tape:
        loss = cross_entropy(y, model(x, training=True))
    gradients = tape.gradient(loss, model.trainable_weights)
    optimizer.apply_gradients(zip(gradients, model.trainable_weights, strict=True))
    return loss


for epoch in range(EPOCHS):
    for x, y in batches:
        loss = step(x, y)
    print(f"Epoch {epoch + 1}: loss of the last batch {float(loss):.4f}")

# %%
predicted = model(x_test).numpy().argmax(axis=1)
print(f"Test accuracy: {(predicted == y_test).mean():.4f}")
