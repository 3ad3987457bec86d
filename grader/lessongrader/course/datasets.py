"""A registered data set as arrays. A row's id is its index: training rows first, then test rows."""

import csv
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lessongrader.course import csv_table, image_folder
from lessongrader.course.given_files import read_tree
from lessongrader.course.settings import DataSpec
from lessongrader.course.unpacked import unpacked
from lessongrader.errors import UsageError

_ARRAYS = ("x_train", "y_train", "x_test", "y_test")


@dataclass(frozen=True, eq=False)
class DataSet:
    spec: DataSpec
    x: NDArray[Any]  # a table has NaN for gaps and positions for categories; text is a str a row
    y: NDArray[Any]  # positions in `spec.classes`, or numbers where there are no classes
    test_start: int | None  # None if students split it themselves
    columns: tuple[str, ...] = ()  # of a table's features
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)  # sorted, by column
    pictures: Sequence[image_folder.Picture] = ()  # the files of an image folder, row for row

    @property
    def title(self) -> str:
        return self.spec.title

    @property
    def is_table(self) -> bool:
        return self.test_start is None and self.x.ndim == 2

    @property
    def is_text(self) -> bool:
        return self.x.ndim == 1

    @property
    def is_images(self) -> bool:
        """Whether a row can be shown as a picture."""
        has_channels = self.x.shape[3:] in ((1,), (3,))
        return has_channels or (self.x.dtype == np.uint8 and self.x.ndim == 3)

    @property
    def fresh(self) -> "DataSet | None":
        """Read on first use, so that the process from which runs are forked never holds it."""
        if not (file := self.spec.fresh):
            return None
        return _load(self.spec.model_copy(update={"file": file, "fresh": None}), self)

    def split(self) -> tuple[tuple[NDArray[Any], NDArray[Any]], ...]:
        """Fresh copies, in the form that `keras.datasets` returns."""
        parts = slice(None, self.test_start), slice(self.test_start, None)
        return tuple((self.x[part].copy(), self.y[part].copy()) for part in parts)


DataSets = Mapping[str, DataSet]


class OnDemand(Mapping[str, DataSet]):
    """Reads each data set when it is first asked for."""

    def __init__(self, specs: Mapping[str, DataSpec]) -> None:
        self.specs = specs

    def __getitem__(self, name: str) -> DataSet:
        return _load(self.specs[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.specs)

    def __len__(self) -> int:
        return len(self.specs)


def load_all(specs: Mapping[str, DataSpec]) -> DataSets:
    return {name: _load(spec) for name, spec in specs.items()}


@cache
def _load(spec: DataSpec, like: DataSet | None = None) -> DataSet:
    """`like` is a table whose columns and categories this one must share."""
    try:
        if spec.file.is_dir():
            return _images(spec)
        return _arrays(spec) if spec.file.suffix.lower() == ".npz" else _table(spec, like)
    except (OSError, EOFError, ValueError, csv.Error, zipfile.BadZipFile) as error:
        raise UsageError(f"{spec.file} cannot be read as a data set: {error}") from error


def _table(spec: DataSpec, like: DataSet | None) -> DataSet:
    if not spec.label:
        raise ValueError("give `label`, the column that is to be predicted.")
    wanted = [spec.text] if spec.text else [*spec.ignore, *(like.columns if like else ())]
    read = csv_table.read(spec.file.read_bytes(), spec.label, wanted)
    columns = {csv_table.plain(column.name): column for column in read}
    if len(columns) < len(read):
        raise ValueError("two of its columns have the same name. Rename one.")
    label = columns.pop(csv_table.plain(spec.label))
    for name in spec.ignore:
        columns.pop(csv_table.plain(name), None)
    if not (label.cells and columns):
        raise ValueError("it needs rows, and a column of features beside `label`.")
    y, kept = _targets(label, spec)
    if spec.text:
        texts = columns[csv_table.plain(spec.text)].cells
        return DataSet(spec, np.array(texts, object)[kept], y, None)
    names = like.columns if like else tuple(column.name for column in columns.values())
    x, categories = [], dict(like.categories) if like else {}
    for index, name in enumerate(names):
        column = columns[csv_table.plain(name)]
        values = None if index in categories else column.numbers()
        if values is None:
            levels = sorted(cell for cell in set(column.cells) if not csv_table.is_gap(cell))
            codes = {level: n for n, level in enumerate(categories.setdefault(index, levels))}
            values = np.array([codes.get(cell, np.nan) for cell in column.cells], float)
        x.append(values[kept])
    return DataSet(spec, np.column_stack(x), y, None, names, categories)


def _targets(label: csv_table.Column, spec: DataSpec) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The targets, and which rows have one."""
    classes = set(map(csv_table.plain, spec.classes))
    kept = np.array([not csv_table.is_gap(c) or csv_table.plain(c) in classes for c in label.cells])
    if spec.classes:
        return _labels(np.array(label.cells)[kept], spec), kept
    if (numbers := label.numbers()) is None:
        raise ValueError(f"the column {label.name!r} is not numbers. List its values as `classes`.")
    return numbers[kept], kept


def _labels(given: ArrayLike, spec: DataSpec) -> NDArray[Any]:
    """As positions in `classes`. A label is such a position, or one of the names."""
    values, places = np.unique(given, return_inverse=True)
    count = len(spec.classes)
    positions = {f"{n}{end}": n for n in range(count) for end in ("", ".0", ",0", ".00", ",00")}
    names = {name: n for n, name in enumerate(spec.classes)}
    relaxed = {csv_table.plain(name): n for name, n in names.items()}
    for meanings, form in ((names, str), (relaxed, csv_table.plain), (positions, str)):
        if all(form(str(value)) in meanings for value in values):
            return np.array([meanings[form(str(value))] for value in values])[places.ravel()]
    raise ValueError(
        f"its labels are {', '.join(map(str, values[:20]))}. "
        f"List them under `classes`, or number them from 0 to {count - 1}."
    )


def _arrays(spec: DataSpec) -> DataSet:
    with spec.file.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        if missing := [name for name in _ARRAYS if name not in stored]:
            raise ValueError(f"it lacks {', '.join(missing)}. Pass each to np.savez by that name.")
        x = unpacked(spec.file, partial(_examples, stored))
        y_train, y_test = stored["y_train"], stored["y_test"]
    y = np.concatenate([y_train.ravel(), y_test.ravel()])
    if spec.classes:
        y = _labels(y, spec).astype(y.dtype if y.dtype.kind in "iu" else int)
    elif _are_finite(y):
        y = y.astype(np.float64)
    else:
        raise ValueError("its targets are not finite numbers. If they are labels, give `classes`.")
    return DataSet(spec, x, y, y_train.size)


def _examples(stored: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
    x_train, y_train, x_test, y_test = (stored[name] for name in _ARRAYS)
    for part, x, y in (("train", x_train, y_train), ("test", x_test, y_test)):
        if x.ndim < 2 or not x.size or x.shape[1:] != x_train.shape[1:] or y.size != len(x):
            raise ValueError(
                f"x_{part} has the shape {x.shape} and y_{part} {y.shape}. Store examples of one "
                "shape along the first axis, and one label for each (not one-hot)."
            )
        if not _are_finite(x):
            raise ValueError(f"x_{part} must hold finite numbers only. Fill or drop the others.")
    return np.concatenate([x_train, x_test])


def _are_finite(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "biu" or (values.dtype.kind == "f" and np.isfinite(values).all())


def _images(spec: DataSpec) -> DataSet:
    if not spec.classes:
        raise ValueError("give `classes`, the names of the folders that hold the images.")
    pictures = image_folder.pictures(read_tree(spec.file))
    y = _labels([each.label for each in pictures], spec)
    tests = sum(each.is_test for each in pictures)
    test_start = len(y) - tests if 0 < tests < len(y) else None
    return DataSet(spec, image_folder.pixels(pictures), y, test_start, pictures=pictures)
