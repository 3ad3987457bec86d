"""Seeded tables with all that makes rows hard to tell apart, and the usual ways to scale them."""

import numpy as np
import pandas as pd
from sklearn import preprocessing

from lessongrader.course.datasets import DataSet
from lessongrader.course.settings import DataSpec

COLUMNS = {
    "measured": lambda random, n: random.normal(random.normal(0, 50), random.uniform(0.1, 20), n),
    "skewed": lambda random, n: random.lognormal(3, 1.2, n).round(2),
    "rounded": lambda random, n: random.normal(5, 1, n).round(1),
    "age": lambda random, n: random.integers(18, 80, n),
    "count": lambda random, n: random.poisson(random.uniform(0.3, 6), n),
    "rating": lambda random, n: random.integers(1, 6, n),
    "flag": lambda random, n: random.random(n) < random.uniform(0.05, 0.6),
    "constant": lambda random, n: np.full(n, random.integers(3)),
}
SCALERS = {
    "none": preprocessing.FunctionTransformer,
    "standard": preprocessing.StandardScaler,
    "min-max": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
    "max-abs": preprocessing.MaxAbsScaler,
}


def generated_table(random):
    """From 50 to 50,000 rows. A third have no fine-grained column, and a third have copies."""
    rows = int(50 * 1000 ** random.random() ** 2)
    kinds = list(COLUMNS)[2 * (random.random() < 1 / 3) :]
    chosen = [random.choice(kinds[:-2]), *random.choice(kinds, random.integers(3, 12))]
    x = np.column_stack([COLUMNS[kind](random, rows) for kind in random.permutation(chosen)])
    if random.random() < 1 / 3:
        copies = random.random(rows) < random.uniform(0.02, 0.3)
        x[copies] = x[random.integers(rows, size=copies.sum())]
    signal = preprocessing.scale(x) @ random.normal(size=x.shape[1]) + random.normal(size=rows)
    return x.astype(float), (signal > np.median(signal)).astype(int)


def passengers(rows=600):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "deck": random.integers(1, 4, rows),
            "sex": random.choice(["male", "female"], rows),
            "age": random.integers(1, 75, rows).astype(float),
            "relatives": random.poisson(0.6, rows),
            "fare": random.lognormal(2.5, 1, rows).round(),
            "port": random.choice(["S", "C", "Q", "B"], rows, p=[0.6, 0.25, 0.14, 0.01]),
        }
    )
    frame.loc[random.random(rows) < 0.2, "age"] = np.nan
    frame.loc[random.random(rows) < 0.02, "port"] = np.nan
    return frame


def as_data_set(x, y, folder):
    (file := folder / "own.csv").touch()
    spec = DataSpec(title="own.csv", file=file, classes=tuple(map(str, range(y.max() + 1))))
    return DataSet(spec, x, y, None)
