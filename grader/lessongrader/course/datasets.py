"""A registered data set as arrays. A row's id is its index: training rows first, then test rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.settings import DataSpec
from lessongrader.errors import UsageError


@dataclass(frozen=True, eq=False)
class DataSet:
    spec: DataSpec
    x: NDArray[Any]
    y: NDArray[Any]
    test_start: int | None  # None for a table, which students split themselves

    @property
    def title(self) -> str:
        return self.spec.title

    @property
    def is_images(self) -> bool:
        return self.x.dtype == np.uint8 and self.x.ndim > 2

    def split(self) -> tuple[tuple[NDArray[Any], NDArray[Any]], ...]:
        """Fresh copies, in the form that `keras.datasets` returns."""
        parts = slice(None, self.test_start), slice(self.test_start, None)
        return tuple((self.x[part].copy(), self.y[part].copy()) for part in parts)


DataSets = Mapping[str, DataSet]


def load_all(specs: Mapping[str, DataSpec]) -> DataSets:
    return {name: _load(spec) for name, spec in specs.items()}


@cache
def _load(spec: DataSpec) -> DataSet:
    try:
        return _table(spec) if spec.file.suffix.lower() == ".csv" else _arrays(spec)
    except (OSError, KeyError, ValueError) as error:
        raise UsageError(f"{spec.file} cannot be read as a data set: {error}") from error


def _table(spec: DataSpec) -> DataSet:
    with spec.file.open(encoding="utf-8-sig") as lines:
        columns = [name.strip(' "\n') for name in next(lines, "").split(",")]
        if spec.label not in columns:
            raise ValueError(f"set `label` to one of its comma-separated columns, {columns}.")
        table = np.loadtxt(lines, delimiter=",", quotechar='"', ndmin=2)
    label = columns.index(spec.label)
    return DataSet(spec, np.delete(table, label, axis=1), table[:, label].astype(int), None)


def _arrays(spec: DataSpec) -> DataSet:
    with np.load(spec.file) as arrays:
        x, y = (np.concatenate([arrays[f"{a}_train"], arrays[f"{a}_test"]]) for a in "xy")
        return DataSet(spec, x, y.ravel(), len(arrays["y_train"]))
