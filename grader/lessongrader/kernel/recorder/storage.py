"""Serves the course's data through `keras.datasets`, and records models saved and loaded."""

from collections.abc import Callable
from functools import wraps
from pathlib import PurePath
from typing import Any, Literal

import keras
from keras.src.legacy.saving import legacy_h5_format
from keras.src.saving import saving_lib

from lessongrader.evidence.records import Load, Stored
from lessongrader.kernel.adapters.keras import aliases
from lessongrader.kernel.recorder.export import fingerprint
from lessongrader.kernel.recorder.journal import Journal


def install(journal: Journal) -> None:
    for name, data in journal.locator.datasets.items():
        if data.spec.keras:
            _serve(journal, name, data.spec.keras)
    for owner, function in (
        (saving_lib, "save_model"),
        (saving_lib, "save_weights_only"),
        (legacy_h5_format, "save_model_to_hdf5"),
    ):
        setattr(owner, function, _saving(journal, getattr(owner, function)))

    def loaded(result: Any, first: Any = None, *_: object, **__: object) -> None:
        _note(journal, "load", result if isinstance(result, keras.Model) else first, "")

    journal.after(saving_lib, "load_model", loaded, matters=False)
    journal.after(legacy_h5_format, "load_model_from_hdf5", loaded, matters=False)
    journal.after(keras.Model, "load_weights", loaded, matters=False)
    journal.after(keras.Model, "set_weights", loaded, matters=False)


def _serve(journal: Journal, name: str, module: str) -> None:
    def load_data(*_: object, **__: object) -> Any:
        journal.write(Load(site=journal.site(), dataset=name))
        return journal.locator.hand_out(name)

    aliases.replace(f"datasets.{module}", "load_data", load_data)


def _saving(journal: Journal, original: Callable[..., Any]) -> Callable[..., Any]:
    """Also inside `fit`, where a checkpoint callback saves."""

    @wraps(original)
    def save(model: Any, filepath: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(model, filepath, *args, **kwargs)
        with journal.observing():
            journal.checkpoints.append(
                _note(journal, "save", model, PurePath(str(filepath)).suffix)
            )
        return result

    return save


def _note(journal: Journal, how: Literal["save", "load"], model: Any, suffix: str) -> str:
    weights = fingerprint(model)
    journal.write(Stored(site=journal.site(), how=how, weights=weights, suffix=suffix[:20]))
    return weights
