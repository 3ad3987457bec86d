# %%
import keras
import pandas as pd

SEED = 42
EPOCHS = 8

keras.utils.set_random_seed(SEED)
table = pd.read_csv("plants.csv")
x, y = table[["height", "leaves"]].to_numpy(), table["moss"].to_numpy()
x = (x - x[:120].mean(axis=0)) / x[:120].std(axis=0)

model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(8, activation="relu")])
model.add(keras.layers.Dense(1, activation="sigmoid"))
adam = keras.optimizers.Adam(0.05)
model.compile(adam, "binary_crossentropy", metrics=["accuracy"], run_eagerly=True)
model.fit(x[:120], y[:120], epochs=EPOCHS, validation_split=0.2, verbose=0)
print(f"Test accuracy: {model.evaluate(x[120:], y[120:], verbose=0)[1]:.4f}")

# %% [markdown]
# ## Answer
#
# The columns differ in range, and the larger would otherwise rule the gradients.
