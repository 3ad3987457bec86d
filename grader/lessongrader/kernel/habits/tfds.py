"""Stands in for `tensorflow_datasets`, which would download what the course already has."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Load
from lessongrader.kernel.habits import loaders, patching
from lessongrader.kernel.recorder.journal import Journal

_BOUND = r"(-?[\d_.]+%?)?"
_PART = re.compile(rf"(\w+)(?:\[{_BOUND}:{_BOUND}\])?")


def rows_of(split: str, data: DataSet) -> NDArray[np.intp]:
    """The rows that a split such as `train[:80%]+test` stands for."""
    every = np.arange(len(data.y))
    splits = {"train": every[: data.test_start], "test": every[data.test_start :], "all": every}
    chosen = []
    for part in split.replace(" ", "").split("+"):
        found = _PART.fullmatch(part)
        if not found or found[1] not in splits:
            raise ValueError(f"Unknown split {part!r}. There are 'train' and 'test'.")
        rows = splits[found[1]]
        chosen.append(rows[_position(found[2], len(rows)) : _position(found[3], len(rows))])
    return np.concatenate(chosen)


def _position(bound: str | None, count: int) -> int | None:
    if bound is None:
        return None
    return round(float(bound[:-1]) * count / 100) if bound.endswith("%") else int(bound)


class _Splits(dict[str, Any]):
    """Also knows the size of any slice."""

    def __init__(self, data: DataSet) -> None:
        self._data = data
        self.total_num_examples = len(data.y)
        self.update({name: self[name] for name in ("train", "test")})

    def __missing__(self, split: str) -> Any:
        return SimpleNamespace(name=split, num_examples=len(rows_of(split, self._data)))


def _info(data: DataSet) -> Any:
    names = list(data.spec.classes)
    label = SimpleNamespace(
        shape=(),
        dtype=np.int64,
        names=names,
        num_classes=len(names),
        int2str=lambda number: names[int(number)],
        str2int=names.index,
    )
    image = SimpleNamespace(shape=np.atleast_3d(data.x[0]).shape, dtype=np.uint8)
    return SimpleNamespace(
        name=data.spec.keras,
        description=data.title,
        features={"image": image, "label": label},
        splits=_Splits(data),
        supervised_keys=("image", "label"),
    )


@dataclass
class _Builder:
    _journal: Journal
    _name: str
    info: Any

    def download_and_prepare(self, **_: object) -> None:
        pass

    def as_dataset(
        self,
        split: Any = None,
        *,
        batch_size: int | None = None,
        as_supervised: bool = False,
        **_: object,
    ) -> Any:
        import tensorflow as tf

        journal = self._journal
        data = journal.locator.datasets[self._name]

        def one(split: str) -> Any:
            rows = rows_of(split, data)
            journal.write(Load(site=journal.site(), dataset=self._name))
            x = data.x[rows].reshape(-1, *self.info.features["image"].shape)
            y = data.y[rows].astype(np.int64)
            examples = (x, y) if as_supervised else {"image": x, "label": y}
            if batch_size == -1:
                return tf.nest.map_structure(tf.constant, examples)
            dataset = tf.data.Dataset.from_tensor_slices(examples)
            return dataset.batch(batch_size) if batch_size else dataset

        return tf.nest.map_structure(one, split or {"train": "train", "test": "test"})


@dataclass
class _AsNumpy:
    """Unlike an iterator, it can be gone through again."""

    _dataset: Any

    def __iter__(self) -> Any:
        return self._dataset.as_numpy_iterator()

    def __len__(self) -> int:
        return len(self._dataset)


def _as_numpy(datasets: Any) -> Any:
    import tensorflow as tf

    return tf.nest.map_structure(
        lambda each: _AsNumpy(each) if isinstance(each, tf.data.Dataset) else each.numpy(), datasets
    )


def _as_dataframe(dataset: Any, ds_info: object = None) -> Any:
    import pandas as pd

    return pd.DataFrame(list(_AsNumpy(dataset)), columns=["image", "label"])


def install(journal: Journal) -> None:
    offered = loaders.offered(journal)

    def builder(name: str, **_: object) -> _Builder:
        if not (dataset := offered.get(name.partition(":")[0])):  # a version may follow
            raise ConnectionError(f"{name} is not one of the course's data sets.")
        return _Builder(journal, dataset, _info(journal.locator.datasets[dataset]))

    def load(name: str, *, with_info: bool = False, **options: Any) -> Any:
        made = builder(name)
        datasets = made.as_dataset(**options)
        return (datasets, made.info) if with_info else datasets

    nothing: Callable[..., None] = lambda *_, **__: None  # noqa: E731
    patching.add_module(
        "tensorflow_datasets",
        __version__="4",
        load=load,
        builder=builder,
        list_builders=lambda **_: list(offered),
        as_numpy=_as_numpy,
        as_dataframe=_as_dataframe,
        Split=SimpleNamespace(TRAIN="train", TEST="test", ALL="all"),
        ReadConfig=nothing,
        disable_progress_bar=nothing,
        enable_progress_bar=nothing,
        show_examples=nothing,
        visualization=SimpleNamespace(show_examples=nothing),
    )
