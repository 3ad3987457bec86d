# %% [markdown]
# # Fashion-MNIST
#
# The lesson's workflow, step by step, on product photos in place of digits.

# %%
import keras
import matplotlib.pyplot as plt
import numpy as np
import tensorflow as tf
from sklearn.metrics import ConfusionMatrixDisplay

SEED = 42
EPOCHS = 10
BATCH_SIZE = 64
VALIDATION_SHARE = 0.1
SHUFFLE_SPLIT = False

GARMENTS = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]

keras.utils.set_random_seed(SEED)
print("TensorFlow runs on:", "GPU" if tf.config.list_physical_devices("GPU") else "CPU")

# %% [markdown]
# ## Load the data and look at it

# %%
(images, labels), (test_images, y_test) = keras.datasets.fashion_mnist.load_data()
print(f"Training images {images.shape}, test images {test_images.shape}")

fig, axes = plt.subplots(2, 5, figsize=(9, 4), layout="constrained")
for label, ax in enumerate(axes.flat):
    ax.imshow(images[labels == label][0], cmap="gray")
    ax.set_title(GARMENTS[label])
    ax.axis("off")
plt.show()

# %% [markdown]
# ## Flatten, scale and hold out validation images
#
# One function prepares every image, so training and test inputs cannot drift apart. The validation
# images come out of the training set; the test set waits until the end.


# %%
def prepare(pixels: np.ndarray) -> np.ndarray:
    """Flatten one image or many into rows of 784 values from 0 to 1."""
    return pixels.reshape(-1, 784).astype("float32") / 255


order = np.arange(len(images))
if SHUFFLE_SPLIT:
    order = np.random.default_rng(SEED).permutation(order)
train_rows, val_rows = np.split(order, [round(len(order) * (1 - VALIDATION_SHARE))])
x_train, y_train = prepare(images[train_rows]), labels[train_rows]
x_val, y_val = prepare(images[val_rows]), labels[val_rows]
x_test = prepare(test_images)

# %% [markdown]
# ## Build and train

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
model.summary()

history = model.fit(
    x_train,
    y_train,
    validation_data=(x_val, y_val),
    epochs=EPOCHS,
    batch_size=BATCH_SIZE,
    verbose=2,
)

# %%
epochs = np.arange(1, EPOCHS + 1)
fig, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for ax, metric in zip(axes, ("loss", "accuracy"), strict=True):
    ax.plot(epochs, history.history[metric], label="training")
    ax.plot(epochs, history.history[f"val_{metric}"], label="validation")
    ax.set(xlabel="epoch", ylabel=metric)
    ax.legend()
plt.show()

# %% [markdown]
# ## Score the test set, once

# %%
test_loss, test_accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Test accuracy: {test_accuracy:.4f}")

# %% [markdown]
# ## Look at the predictions
#
# First a few single ones, then which garments are mistaken for which.

# %%
probabilities = model.predict(x_test, verbose=0)
predicted = probabilities.argmax(axis=1)

fig, axes = plt.subplots(1, 5, figsize=(11, 3), layout="constrained")
for row, ax in enumerate(axes):
    guess = f"{GARMENTS[predicted[row]]} ({probabilities[row].max():.0%})"
    ax.imshow(test_images[row], cmap="gray")
    ax.set_title(f"{guess}\ntrue: {GARMENTS[y_test[row]]}")
    ax.axis("off")
plt.show()

ConfusionMatrixDisplay.from_predictions(
    y_test, predicted, display_labels=GARMENTS, xticks_rotation="vertical", colorbar=False
)
plt.show()

# %% [markdown]
# ## Save the model

# %%
model.save("fashion_mnist.keras")

# %% [markdown]
# ## Answer
#
# The accuracy is lower than on MNIST because the classes look more alike. Digits differ in their
# strokes, so knowing which pixels hold ink nearly settles the class. Shirts, T-shirts, pullovers
# and coats share one silhouette, and the confusion matrix shows that most errors fall among them,
# while trousers and bags are easy.
#
# What tells those tops apart is texture and fine shape: a collar, buttons, a zip. Little of that
# survives in 28x28 grey pixels, and a dense network on flattened images has no notion of
# neighbouring pixels with which to pick it up. A convolutional network would be the next step.
