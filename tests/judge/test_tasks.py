"""Forecasts and autoencoders, through a small course."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from lessongrader.authoring.scaffold import scaffold
from lessongrader.result.model import Outcome

COURSE = """
[lessons]
week = ["task"]

[datasets.demand]
title = "demand.csv"
file = "demand.csv"
label = "load"
series = true

[datasets.digits]
title = "digits.npz"
file = "digits.npz"
classes = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
"""
FORECAST_CHECKS = '''
from lessongrader.checks import *

@check(points=1)
def test_all(runs, estimators, bands):
    """All is well."""
    run = [*runs, *estimators][-1]
    run.consider()
    run.require_regressor()
    avoid(run, "test-in-training", "shuffled-series", "scaler-fit-on-test")
    run.require_data("demand")
    test = run.require_reported("MAE")
    draw(charts.predictions(test, "Forecast"))
    expect(test.mae, "MAE").at_most(bands["test MAE"])
    remark(f"horizon {run.target.horizon}")
'''
FORECAST = """
import numpy as np, pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

table = pd.read_csv("demand.csv")
load = table["load"].to_numpy()
mean, deviation = load[:450].mean(), load[:450].std()
z = (load - mean) / deviation
x = np.array([z[at - 12 : at] for at in range(12, 600)])
y = z[12:]
x, x_test, y, y_test = train_test_split(x, y, shuffle=False)
model = Ridge(0.01).fit(x, y)
print("MAE:", np.abs(model.predict(x_test) - y_test).mean() * deviation)
"""
WINDOWS = "x = np.array([z[at - 12 : at] for at in range(12, 600)])\ny = z[12:]"
LAGGED = """
lags = pd.DataFrame({f"lag {n}": pd.Series(z).shift(n) for n in (1, 2, 3, 7, 24)})
x, y = lags.assign(heat=table["heat"])[24:], z[24:]
"""
CHANNELS = """
both = np.column_stack([table["heat"] / 30, z])
x, y = np.array([both[at - 6 : at].ravel() for at in range(6, 600)]), z[6:]
"""
RECURRENT = """
import keras, numpy as np, pandas as pd
from sklearn.preprocessing import MinMaxScaler

keras.utils.set_random_seed(0)
load = pd.read_csv("demand.csv")[["load"]].to_numpy()
scaler = MinMaxScaler((-1, 1)).fit(load[:450])
train, test = scaler.transform(load[:450]), scaler.transform(load[450:])
windows = lambda z, **k: keras.utils.timeseries_dataset_from_array(z[:-3], z[10:], 8, **k)
model = keras.Sequential([keras.Input((8, 1)), keras.layers.SimpleRNN(8), keras.layers.Dense(1)])
model.compile(keras.optimizers.Adam(0.02), "mse")
model.fit(windows(train, shuffle=True, batch_size=32), epochs=6, verbose=0)
said = scaler.inverse_transform(model.predict(windows(test), verbose=0))
print(f"Test MAE {np.abs(said - load[460:]).mean():.2f} MW")
"""
CLASSIFIER = FORECAST.replace("Ridge", "RidgeClassifier").replace("z[12:]", "load[12:].round()")
UNPRINTED = FORECAST.replace('print("MAE:", ', "(")
TRAINING_ERROR = 'print("MAE:", np.abs(model.predict(x) - y).mean() * deviation)'
THREE_STEPS = "x, y = x[:-2], np.column_stack([z[12:-2], z[13:-1], z[14:]])"
RELOADED = "import pickle\nmodel = pickle.loads(pickle.dumps(model))\n"
ENSEMBLE = """
said = np.mean([Ridge(0.01).fit(x[n::9], y[n::9]).predict(x_test) for n in range(3)], axis=0)
print("MAE:", np.abs(said - y_test).mean() * deviation)
"""
ERRORS_OF = """
errors = np.abs(model.predict([*x, *x_test]) - [*y, *y_test]) * deviation
print("Test MAE:", errors[{}].mean())
"""
UNDECIDED = ""
FORECASTS = {
    "windows": (FORECAST, "horizon 1"),
    "lagged": (FORECAST.replace(WINDOWS, LAGGED), "horizon 1"),
    "channels": (FORECAST.replace(WINDOWS, CHANNELS), "horizon 1"),
    "changes": (FORECAST.replace("y = z[12:]", "y = z[12:] - z[11:-1]"), "horizon 1"),
    "beyond": (FORECAST + "model.predict(z[None, -12:])", "horizon 1"),
    "pickled": (FORECAST.replace("print(", RELOADED + "print("), "horizon 1"),
    "mean-of-models": (FORECAST.partition("model =")[0] + ENSEMBLE, "horizon 1"),
    "cut-from-all": (FORECAST.partition("print(")[0] + ERRORS_OF.format("len(x):"), "horizon 1"),
    "not-cut": (FORECAST.partition("print(")[0] + ERRORS_OF.format(":"), "test-not-evaluated"),
    "recurrent": (RECURRENT, "horizon 3"),
    "shuffled": (FORECAST.replace("shuffle=False", "random_state=0"), "shuffled-series"),
    "overlapping": (FORECAST.replace("fit(x, y)", "fit([*x, *x_test], [*y, *y_test])"), "test-in"),
    "scaled-whole": (FORECAST.replace("load[:450]", "load"), "scaler-fit-on-test"),
    "scaled-error": (FORECAST.replace(" * deviation)", ")"), "error-in-scaled-units"),
    "own-answer": (FORECAST.replace("y = z[12:]", "y = z[11:-1]"), "read off the answer"),
    "scaled-error-as-advice": (
        FORECAST.replace(" * deviation)", ")").replace("y = z[12:]", "y = z[11:-1]"),
        "error-in-scaled-units",
    ),
    "training-error": (UNPRINTED + TRAINING_ERROR, "train-metric-reported"),
    "typed-error": (UNPRINTED + 'print("MAE: 1.25")', "misreported-figure"),
    "never-tested": (FORECAST.partition("print(")[0], "test-not-evaluated"),
    "classifier": (CLASSIFIER, "classification-loss"),
    "three-steps": (FORECAST.replace("y = z[12:]", THREE_STEPS), UNDECIDED),
    "ratios": (FORECAST.replace("y = z[12:]", "y = load[12:] / load[11:-1]"), UNDECIDED),
    "learnt-nothing": (FORECAST.replace("0.01", "1e9"), "expected at most"),
}
AUTOENCODER_CHECKS = '''
from lessongrader.checks import *

WANTED = Wanted("autoencoder", data="digits", where=lambda run: run.task == "reconstruction")

@check(points=1, each=WANTED)
def test_all(run):
    """All is well."""
    avoid(run, "squashed-output", "wrong-output-layer", "test-in-training")
    expect(run.narrowest, "the code").at_most(16)
    test = run.require_reported("MSE")
    remark(f"MSE {test.mse:.3f}")

test_error = standard.error(WANTED, "MSE", points=1, after=test_all)
'''
AUTOENCODER = """
import keras, numpy as np
from keras.layers import Dense

keras.utils.set_random_seed(0)
data = np.load("digits.npz")
x, x_test = (data[name].reshape(-1, 64) / 255 for name in ("x_train", "x_test"))
encoder = keras.Sequential([keras.Input((64,)), Dense(16)])
model = keras.Sequential([encoder, Dense(64, "sigmoid")])
model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy")
model.fit(x, x, epochs=5, validation_split=0.1, verbose=0)
encoder(x_test)
print(f"MSE {np.mean((model(x_test).numpy() - x_test) ** 2):.4f}")
"""
CENTRED = AUTOENCODER.replace("/ 255", "/ 127.5 - 1").replace("binary_crossentropy", "mse")
CONVOLUTIONAL = """
import keras, numpy as np
from keras import layers

keras.utils.set_random_seed(0)
data = np.load("digits.npz")
x, x_test = (data[name][..., None] for name in ("x_train", "x_test"))
code = [layers.Conv2D(4, 4, strides=4), layers.Conv2DTranspose(1, 4, strides=4)]
model = keras.Sequential([keras.Input((8, 8, 1)), layers.Rescaling(1 / 255), *code])
model.compile(keras.optimizers.Adam(0.02), "mse")
model.fit(x, x / 255, epochs=5, verbose=0)
print("Test MSE", model.evaluate(x_test, x_test / 255, verbose=0))
"""
AUTOENCODERS = {
    "convolutional": (CONVOLUTIONAL, "MSE 0.0"),
    "dense": (AUTOENCODER, "MSE 0.0"),
    "centred": (CENTRED.replace("sigmoid", "tanh"), "MSE 0.0"),
    "squashed": (CENTRED, "squashed-output"),
    "never-tested": (AUTOENCODER.partition(", epochs=5")[0] + ")", "test-not-evaluated"),
    "wide": (AUTOENCODER.replace("Dense(16)", "Dense(64)"), "The code is 64"),
}


# Far too wide: only the rule against guessing bounds them.
BANDS = {
    name: {"low": 0, "high": 1e6, "mean": mean, "deviation": mean, "samples": 30}
    for name, mean in (("test MAE", 20), ("test MSE", 0.03))
}
SLOW = {"recurrent", "convolutional", "centred", "wide"}


def write_course(root, dataset, checks):
    scaffold(root, "week", "task")
    random, hour = np.random.default_rng(0), np.arange(600)
    heat = (15 + 8 * np.sin(hour / 30) + random.normal(0, 1, 600)).round(1)
    load = 900 + 200 * np.sin(hour * np.pi / 6) + 5 * heat + random.normal(0, 10, 600)
    times = pd.date_range("2024-01-01", periods=600, freq="h")
    table = pd.DataFrame({"time": times, "heat": heat, "load": load.round(1)})
    table.to_csv(root / "demand.csv", index=False)
    x, y = (load_digits().images * 255 / 16).astype(np.uint8), load_digits().target
    np.savez(
        root / "digits.npz", x_train=x[:1400], y_train=y[:1400], x_test=x[1400:], y_test=y[1400:]
    )
    (root / "exercises/course.toml").write_text(COURSE)
    folder = root / "exercises/week/task"
    settings = f'rubric = []\ndatasets = ["{dataset}"]\nallows = ["no-validation"]'
    (folder / "exercise.toml").write_text(settings)
    (folder / "bands.json").write_text(json.dumps({"bands": BANDS}))
    (folder / "checks.py").write_text(checks)


@pytest.mark.parametrize("is_slow", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("dataset", "checks", "answers"),
    [("demand", FORECAST_CHECKS, FORECASTS), ("digits", AUTOENCODER_CHECKS, AUTOENCODERS)],
    ids=["forecasts", "autoencoders"],
)
def test_each_answer_gets_its_verdict(dataset, checks, answers, is_slow, tmp_path, grade_class):
    write_course(tmp_path, dataset, checks)
    files = {f"{n}.py": source for n, (source, _) in answers.items() if (n in SLOW) == is_slow}
    for name, result in grade_class(files, "task", course=tmp_path).items():
        said, check = answers[name][1], result.checks[0]
        mistakes = [mistake.id for mistake in result.mistakes]
        assert said in " ".join([check.message, *mistakes]), name
        if said.startswith(("horizon", "MSE")):
            assert (result.score, check.unverified, mistakes) == (result.max_score, False, []), name
            assert result.exercises[0].charts, name
        elif said == UNDECIDED:
            assert (check.outcome, mistakes) == (Outcome.UNDECIDED, []), (name, check.message)
        else:
            assert (check.outcome, mistakes[1:]) == (Outcome.FAILED, []), name
