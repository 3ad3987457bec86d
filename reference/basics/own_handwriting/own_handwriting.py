# %% [markdown]
# # Your own handwriting
#
# The pictures in `digits/` are generated, and stand in for a student's own. Run this file from the
# folder that it lies in.

# %%
from pathlib import Path

import keras
import numpy as np
from PIL import Image, ImageOps

SEED = 42
EPOCHS = 5
BATCH_SIZE = 64
VALIDATION_SHARE = 0.1

keras.utils.set_random_seed(SEED)

(images, labels), _ = keras.datasets.mnist.load_data()
model = keras.Sequential(
    [
        keras.Input(shape=(28, 28)),
        keras.layers.Flatten(),
        keras.layers.Dense(128, activation="relu"),
        keras.layers.Dense(64, activation="relu"),
        keras.layers.Dense(10, activation="softmax"),
    ]
)
model.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(
    images.astype("float32") / 255,
    labels,
    validation_split=VALIDATION_SHARE,
    epochs=EPOCHS,
    batch_size=BATCH_SIZE,
    verbose=2,
)

# %% [markdown]
# ## Make a picture look like MNIST
#
# Its digits are white on black, fit a box of 20 pixels, and sit in the middle of 28.


# %%
def prepare_image(path: str | Path) -> np.ndarray:
    """28x28 values from 0 to 1, from a picture of dark ink on light paper."""
    with Image.open(path) as picture:
        grey = ImageOps.exif_transpose(picture).convert("L")
    ink = ImageOps.invert(ImageOps.autocontrast(grey))
    digit = ink.crop(ink.point(lambda value: value > 127).getbbox())
    framed = ImageOps.expand(ImageOps.pad(digit, (20, 20)), border=4)
    return np.asarray(framed, "float32") / 255


# %%
paths = sorted(Path("digits").glob("[0-9]*"))
truth = np.array([int(path.name[0]) for path in paths])
chances = model.predict(np.array([prepare_image(path) for path in paths]), verbose=0)

for path, row in zip(paths, chances, strict=True):
    print(f"{path.name}: read as {row.argmax()}, with {row.max():.0%} confidence")
print(f"Hits: {np.sum(chances.argmax(axis=1) == truth)} of {len(paths)}")

support = {int(digit): chances[truth == digit, digit].mean() for digit in set(truth)}
print("The weakest digits:", sorted(support, key=support.get)[:3])

# %% [markdown]
# ## Answer
#
# The weak digits are those in the last line: the model gives their true class the least
# probability, even where it still gets them right. The list above shows what it takes them for.
#
# A dense network has learnt which pixels are lit in MNIST's digits, so it is thrown by whatever
# moves the ink: another slant, another stroke width, or a digit centred by its box where MNIST
# centres it by its mass. Training on shifted and turned images would help, as would convolutions.
# With two pictures of each digit, one odd picture decides, so this is a hint and no measurement.
