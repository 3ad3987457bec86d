"""Serves the course's data through `keras.datasets` and `fetch_openml`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lessongrader.evidence.records import Load
from lessongrader.kernel.adapters.keras import aliases
from lessongrader.kernel.habits import patching, served
from lessongrader.kernel.recorder.journal import Journal


def install(journal: Journal) -> None:
    """Other data sets still load as they did, so this also suits a student's own kernel."""
    for keras_name, name in offered(journal).items():
        load_data = partial(_load_data, journal, name, keras_name in served.COLUMN_LABELS)
        aliases.replace(f"datasets.{keras_name}", "load_data", load_data)
    patching.wrap("sklearn.datasets", "fetch_openml", partial(_fetch_openml, journal))


def offered(journal: Journal) -> dict[str, str]:
    """The course's names for its data sets, by the names that Keras has for them."""
    datasets = journal.locator.datasets
    return {data.spec.keras: name for name, data in datasets.items() if data.spec.keras}


def _load_data(journal: Journal, name: str, column: bool, /, *_: object, **__: object) -> object:
    journal.write(Load(site=journal.site(), dataset=name))
    parts: Any = journal.locator.hand_out(name)
    return tuple((x, y[:, None] if column else y) for x, y in parts)


def _fetch_openml(
    journal: Journal, original: Callable[..., Any], name: str | None = None, **options: Any
) -> object:
    known_as = served.OPENML.get(str(name or options.get("data_id")).lower(), "")
    if not (dataset := offered(journal).get(known_as)):
        return original(name, **options)
    from sklearn.utils import Bunch

    journal.write(Load(site=journal.site(), dataset=dataset))
    data = journal.locator.datasets[dataset]
    pixels = float if options.get("parser") == "liac-arff" else np.int64
    x: Any = data.x.reshape(len(data.x), -1).astype(pixels)
    y: Any = data.y.astype(str).astype(object)
    columns = [f"pixel{n + 1}" for n in range(x.shape[1])]
    if as_frame := options.get("as_frame", True):
        import pandas as pd

        x, y = pd.DataFrame(x, columns=columns), pd.Series(y, name="class", dtype="category")
    if options.get("return_X_y"):
        return x, y
    return Bunch(
        data=x,
        target=y,
        frame=x.join(y) if as_frame else None,
        categories=None if as_frame else {},
        feature_names=columns,
        target_names=["class"],
        DESCR=data.title,
        details={"name": name},
        url="",
    )
