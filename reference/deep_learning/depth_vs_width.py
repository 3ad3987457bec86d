# %% [markdown]
# # Depth against width
#
# About 112 hidden neurons, spent in three ways. One run of each would mostly compare luck, so each
# architecture is trained from five seeds.

# %%
import keras
import matplotlib.pyplot as plt
import pandas as pd
import tensorflow as tf
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

SEED = 42
TEST_SHARE = 0.2
BATCH_SIZE = 32
DROPOUT = 0.0
BATCH_NORM = False
PATIENCE = 10
MAX_EPOCHS = 100

ARCHITECTURES = {"wide": (112,), "medium": (64, 32, 16), "deep": (19, 19, 19, 19, 19, 19)}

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

# %% [markdown]
# ## Fifteen runs
#
# The split stays fixed. The seed changes the starting weights and the order of the batches.


# %%
def build_stack(hidden: tuple[int, ...]) -> keras.Model:
    """Return a fresh network with these hidden layers."""
    model = keras.Sequential([keras.Input(shape=(5,))])
    for units in hidden:
        model.add(keras.layers.Dense(units, activation="relu"))
        if BATCH_NORM:
            model.add(keras.layers.BatchNormalization())
        if DROPOUT:
            model.add(keras.layers.Dropout(DROPOUT))
    model.add(keras.layers.Dense(1, activation="sigmoid"))
    model.compile(optimizer="adam", loss="binary_crossentropy", metrics=["accuracy"])
    return model


# %%
accuracies = {name: [] for name in ARCHITECTURES}
for name, hidden in ARCHITECTURES.items():
    for i in range(5):
        keras.utils.set_random_seed(SEED + i)
        model = build_stack(hidden)
        model.fit(
            x_train,
            y_train,
            validation_split=0.2,
            epochs=MAX_EPOCHS,
            batch_size=BATCH_SIZE,
            callbacks=[keras.callbacks.EarlyStopping(patience=PATIENCE, restore_best_weights=True)],
            verbose=0,
        )
        _, accuracy = model.evaluate(x_test, y_test, verbose=0)
        accuracies[name].append(accuracy)

# %% [markdown]
# ## The comparison
#
# Two yardsticks say whether a gap between means matters: the spread over seeds, and the sampling
# error of an accuracy measured on so few test rows.

# %%
scores = pd.DataFrame(accuracies)
print("Test accuracy over five seeds")
print(scores.agg(["mean", "std", "min", "max"]).T.round(4))

overall = scores.to_numpy().mean()
print(f"Standard error on {len(y_test)} rows: {(overall * (1 - overall) / len(y_test)) ** 0.5:.3f}")
print(f"Always answering 'stays' scores {1 - y_test.mean():.3f}")

fig, ax = plt.subplots(figsize=(6, 4), layout="constrained")
for name in scores:
    ax.scatter([name] * len(scores), scores[name], alpha=0.6)
ax.scatter(scores.columns, scores.mean(), color="black", marker="_", s=600, label="mean")
ax.set(title="Five seeds of each architecture", ylabel="test accuracy", xlim=(-0.5, 2.5))
ax.legend()
plt.show()

# %% [markdown]
# ## Answer
#
# Depth does not win. One architecture may lead on every seed, but all seeds share the same few test
# rows, so their spread understates the uncertainty. The gaps between the means are smaller than two
# standard errors of an accuracy on those rows, and another split could reorder them. Six narrow
# layers are also harder to optimise, so they can depend more on their starting weights.
#
# That was predictable. Depth pays when the data has a hierarchy to learn, as in images, where
# pixels make edges, edges make shapes and shapes make objects. Five tabular features such as
# recency and frequency are already meaningful summaries, and one hidden layer can combine them.
# What limits all three networks is the small, noisy table, and more layers do not change that.
