# %% [markdown]
# # The duel: a network against gradient boosting
#
# One train/test split, and three measures for each model: test F1, training time and lines of
# preparation code. Both boosters keep their default settings.

# %%
import time

import keras
import pandas as pd
import tensorflow as tf
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

SEED = 42
TEST_SHARE = 0.2
BATCH_SIZE = 32
DROPOUT = 0.3
BATCH_NORM = False
PATIENCE = 15
MAX_EPOCHS = 200
LIGHTGBM = True  # shown beside scikit-learn's booster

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

# %% [markdown]
# ## The network
#
# Preparation here means the lines between the shared split and defining the model. The network
# needs three, to standardise its inputs.

# %%
scaler = StandardScaler()
x_train_scaled = scaler.fit_transform(x_train)
x_test_scaled = scaler.transform(x_test)

# %%
network = keras.Sequential([keras.Input(shape=(5,))])
for position, units in enumerate((64, 32, 16)):
    if position > 0:
        network.add(keras.layers.Dropout(DROPOUT))
    network.add(keras.layers.Dense(units, activation="relu"))
    if BATCH_NORM:
        network.add(keras.layers.BatchNormalization())
network.add(keras.layers.Dense(1, activation="sigmoid"))
network.compile(optimizer="adam", loss="binary_crossentropy", metrics=["accuracy"])

start = time.perf_counter()
network.fit(
    x_train_scaled,
    y_train,
    validation_split=0.2,
    epochs=MAX_EPOCHS,
    batch_size=BATCH_SIZE,
    callbacks=[keras.callbacks.EarlyStopping(patience=PATIENCE, restore_best_weights=True)],
    verbose=0,
)
seconds = time.perf_counter() - start

predicted = (network.predict(x_test_scaled, verbose=0).ravel() >= 0.5).astype(int)
results = {"Neural network": (f1_score(y_test, predicted), seconds, 3)}

# %% [markdown]
# ## The boosters
#
# A tree only asks whether a value lies above a threshold, so the units of a feature do not matter
# to it. The boosters take the raw rows, with no preparation.

# %%
boosters = {
    "HistGradientBoosting": HistGradientBoostingClassifier(random_state=SEED),
    "LightGBM": LGBMClassifier(random_state=SEED, verbose=-1),
}
if not LIGHTGBM:
    del boosters["LightGBM"]
for name, booster in boosters.items():
    start = time.perf_counter()
    booster.fit(x_train, y_train)
    seconds = time.perf_counter() - start
    results[name] = (f1_score(y_test, booster.predict(x_test)), seconds, 0)

# %% [markdown]
# ## The result

# %%
table = pd.DataFrame.from_dict(
    results, orient="index", columns=["test F1", "training seconds", "preparation lines"]
)
print(table.round(3).to_string())

# %% [markdown]
# ## Answer
#
# MercaFresh should use gradient boosting: its test F1 is about level with the network's or better,
# given the noise of so small a test set, and it trains in a fraction of the time. It also needs no
# preparation code, whereas the network needs three lines of scaling and a fitted scaler that must
# be shipped with it. I would reconsider if the data grew by orders of magnitude or came to include
# images, audio or text, which is where networks earn their cost.
