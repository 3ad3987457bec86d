"""The course's data sets, as torchvision's classes give them."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar

import torch
from PIL import Image

from lessongrader.evidence.records import Load
from lessongrader.kernel.habits import loaders, served
from lessongrader.kernel.recorder.journal import Journal

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class _Images(torch.utils.data.Dataset):  # type: ignore[misc]
    classes: ClassVar[list[str]]
    class_to_idx: ClassVar[dict[str, int]]
    _load: ClassVar[Callable[[bool], tuple[Any, Any]]]

    def __init__(
        self,
        root: object = None,
        train: bool = True,
        transform: Callable[[Any], Any] | None = None,
        target_transform: Callable[[Any], Any] | None = None,
        download: bool = False,
    ) -> None:
        self.root, self.train = root, train
        self.transform, self.target_transform = transform, target_transform
        x, y = type(self)._load(train)
        if x.ndim == 3:
            self.data, self.targets = torch.tensor(x), torch.tensor(y, dtype=torch.int64)
        else:  # CIFAR's are an array and a list
            self.data, self.targets = x.copy(), y.tolist()

    train_data = test_data = property(lambda self: self.data)
    train_labels = test_labels = property(lambda self: self.targets)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        pixels, target = self.data[index], int(self.targets[index])
        image = Image.fromarray(pixels.numpy() if torch.is_tensor(pixels) else pixels)
        return (
            self.transform(image) if self.transform is not None else image,
            self.target_transform(target) if self.target_transform is not None else target,
        )

    def __repr__(self) -> str:
        return f"Dataset {type(self).__name__}\n    Number of datapoints: {len(self)}"


def _class_for(title: str, name: str, journal: Journal) -> type:
    data = journal.locator.datasets[name]

    def load(train: bool) -> tuple[Any, Any]:
        journal.write(Load(site=journal.site(), dataset=name))
        rows = slice(data.test_start) if train else slice(data.test_start, None)
        return data.x[rows], data.y[rows]

    digits = [f"{digit} - {word}" for digit, word in enumerate(_DIGITS)]
    classes = digits if title == "MNIST" else list(data.spec.classes)
    members = {
        "__module__": "torchvision.datasets",
        "_load": load,
        "classes": classes,
        "class_to_idx": {each: number for number, each in enumerate(classes)},
    }
    return type(title, (_Images,), members)


def serve(datasets: ModuleType, journal: Journal) -> None:
    for keras_name, name in loaders.offered(journal).items():
        title = served.TORCHVISION[keras_name]
        setattr(datasets, title, _class_for(title, name, journal))
