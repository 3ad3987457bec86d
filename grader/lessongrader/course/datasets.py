"""A registered data set as arrays. A row's id is its index: training rows first, then test rows."""

import csv
import math
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lessongrader.course.settings import DataSpec
from lessongrader.errors import UsageError

_ARRAYS = ("x_train", "y_train", "x_test", "y_test")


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
    def is_table(self) -> bool:
        return self.test_start is None

    @property
    def is_images(self) -> bool:
        """Whether a row can be shown as a picture."""
        has_channels = self.x.shape[3:] in ((1,), (3,))
        return has_channels or (self.x.dtype == np.uint8 and self.x.ndim == 3)

    @property
    def fresh(self) -> "DataSet | None":
        """Read on first use, so that the process from which runs are forked never holds it."""
        file = self.spec.fresh
        return _load(self.spec.model_copy(update={"file": file, "fresh": None})) if file else None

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
    except (OSError, EOFError, ValueError, csv.Error, zipfile.BadZipFile) as error:
        raise UsageError(f"{spec.file} cannot be read as a data set: {error}") from error


def _table(spec: DataSpec) -> DataSet:
    with spec.file.open(encoding="utf-8-sig", newline="") as lines:
        reader = csv.DictReader(lines, restval="")
        columns, rows = reader.fieldnames or [], [(reader.line_num, row) for row in reader]
    if not {spec.label, *spec.ignore} <= set(columns):
        raise ValueError(f"`label` and `ignore` must name its comma-separated columns, {columns}.")
    features = [name for name in columns if name not in (spec.label, *spec.ignore)]
    if not (rows and features):
        raise ValueError("it needs rows, and a column of features beside `label`.")
    x = [[_number(row[name], name, line) for name in features] for line, row in rows]
    return DataSet(spec, np.array(x), _labels([row[spec.label] for _, row in rows], spec), None)


def _number(text: str, column: str, line: int) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise ValueError(
        f"line {line} has {text!r} in the column {column!r}. "
        "Make it a number, or list the column under `ignore`."
    )


def _labels(given: ArrayLike, spec: DataSpec) -> NDArray[Any]:
    """As positions in `classes`. A label is such a position, or one of the names."""
    values, places = np.unique(given, return_inverse=True)
    positions = {f"{n}{end}": n for n in range(len(spec.classes)) for end in ("", ".0")}
    for meanings in ({name: n for n, name in enumerate(spec.classes)}, positions):
        if all(str(value) in meanings for value in values):
            return np.array([meanings[str(value)] for value in values])[places.ravel()]
    raise ValueError(
        f"its labels are {', '.join(map(str, values[:20]))}. "
        f"List them under `classes`, or number them from 0 to {len(spec.classes) - 1}."
    )


def _arrays(spec: DataSpec) -> DataSet:
    with spec.file.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        if missing := [name for name in _ARRAYS if name not in stored]:
            raise ValueError(f"it lacks {', '.join(missing)}. Pass each to np.savez by that name.")
        x_train, y_train, x_test, y_test = (stored[name] for name in _ARRAYS)
    for part, x, y in (("train", x_train, y_train), ("test", x_test, y_test)):
        if x.ndim < 2 or not x.size or x.shape[1:] != x_train.shape[1:] or y.size != len(x):
            raise ValueError(
                f"x_{part} has the shape {x.shape} and y_{part} {y.shape}. Store examples of one "
                "shape along the first axis, and one label for each (not one-hot)."
            )
        if x.dtype.kind not in "biuf" or (x.dtype.kind == "f" and not np.isfinite(x).all()):
            raise ValueError(f"x_{part} must hold finite numbers only. Fill or drop the others.")
    y = np.concatenate([y_train.ravel(), y_test.ravel()])
    labels = _labels(y, spec).astype(y.dtype if y.dtype.kind in "iu" else int)
    return DataSet(spec, np.concatenate([x_train, x_test]), labels, len(x_train))
