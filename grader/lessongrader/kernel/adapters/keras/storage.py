"""Records weights that are saved, copied and loaded."""

from collections.abc import Callable
from functools import wraps
from pathlib import PurePath
from typing import Any

import keras

from lessongrader.kernel.adapters.keras.compat import legacy_h5_format, saving_lib
from lessongrader.kernel.recorder.networks import Networks
from lessongrader.kernel.recorder.own_loops import Loops

Method = Callable[..., Any]


def install(networks: Networks, loops: Loops) -> None:
    journal = networks.journal

    def saving(original: Method) -> Method:
        """Also inside `fit`, where a checkpoint callback saves."""

        @wraps(original)
        def save(model: Any, filepath: Any, *args: Any, **kwargs: Any) -> Any:
            in_fit = journal.busy
            with journal.inside():
                result = original(model, filepath, *args, **kwargs)
            with journal.observing():
                loops.close(model)
                networks.copied(model, in_fit)
                networks.stored(model, "save", PurePath(str(filepath)).suffix)
            return result

        return save

    def replacing(original: Method) -> Method:
        @wraps(original)
        def replace(model: Any, *args: Any, **kwargs: Any) -> Any:
            if not journal.busy:
                with journal.observing():
                    loops.close(model)
                    networks.export_deferred(model)
            return original(model, *args, **kwargs)

        return replace

    def loaded(result: Any, first: Any = None, *_: object, **__: object) -> None:
        networks.stored(result if isinstance(result, keras.Model) else first, "load")

    def copied(_: Any, model: Any) -> None:
        networks.copied(model, loops.is_training(model))

    for owner, name in (
        (saving_lib, "save_model"),
        (saving_lib, "save_weights_only"),
        (legacy_h5_format, "save_model_to_hdf5"),
    ):
        setattr(owner, name, saving(getattr(owner, name)))
    journal.after(saving_lib, "load_model", loaded, matters=False)
    journal.after(legacy_h5_format, "load_model_from_hdf5", loaded, matters=False)
    journal.after(keras.Model, "get_weights", copied, matters=False)
    for name in ("load_weights", "set_weights"):
        journal.after(keras.Model, name, loaded, matters=False)
        setattr(keras.Model, name, replacing(getattr(keras.Model, name)))
