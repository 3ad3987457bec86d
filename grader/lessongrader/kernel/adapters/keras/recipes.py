"""A loss, an optimiser and callbacks, as fields of a `Training`."""

import inspect
from typing import Any

import keras

from lessongrader.evidence.records import EarlyStopping
from lessongrader.kernel.recorder.journal import Journal


def of_loss(loss: Any) -> dict[str, Any]:
    """Its name is in lower case, without underscores."""
    if not getattr(loss, "__module__", "").startswith("keras."):
        return {"loss": "custom", "from_logits": False}
    function = getattr(loss, "fn", loss)
    name = getattr(function, "__name__", type(loss).__name__)
    settings = loss.get_config() if isinstance(loss, keras.losses.Loss) else {}
    return {"loss": name.replace("_", "").lower(), "from_logits": bool(settings.get("from_logits"))}


def of_optimizer(optimizer: Any, journal: Journal) -> dict[str, Any]:
    optimizer = getattr(optimizer, "inner_optimizer", optimizer)
    is_constant = isinstance(optimizer._learning_rate, keras.Variable)
    return {
        "optimizer": type(optimizer).__name__,
        "optimizer_site": journal.origin(optimizer),
        "learning_rate": float(optimizer.learning_rate.numpy()) if is_constant else None,
    }


def of_compiled(model: Any, journal: Journal) -> dict[str, Any]:
    loss = keras.tree.flatten(model.loss)[0]
    if str(loss).lower() in ("ce", "crossentropy"):  # Keras picks one that fits the labels
        loss = keras.losses.binary_crossentropy
        if model.built and model.output_shape[-1] > 1:
            loss = keras.losses.categorical_crossentropy
    elif isinstance(loss, str):
        loss = keras.losses.get(loss)
    return of_loss(loss) | of_optimizer(model.optimizer, journal)


def of_callbacks(given: Any) -> dict[str, Any]:
    callbacks = keras.tree.flatten(getattr(given, "callbacks", given) or [])
    stopping = [
        EarlyStopping(monitor=each.monitor, restores=each.restore_best_weights)
        for each in callbacks
        if isinstance(each, keras.callbacks.EarlyStopping)
    ]
    may_stop = any(map(_may_stop_on_validation, callbacks))
    return {"early_stopping": next(iter(stopping), None), "may_stop": may_stop}


def _may_stop_on_validation(callback: Any) -> bool:
    """For a callback of the student's own that never had cause to stop the training."""
    members = [*vars(type(callback)).values(), *vars(callback).values()]
    own = [
        member.__code__
        for member in members
        if inspect.isfunction(member) and not member.__module__.startswith("keras.")
    ]
    words = [word for code in own for word in (*code.co_names, *code.co_consts)]
    words = [word for word in (*words, *members) if isinstance(word, str)]
    return "stop_training" in words and any(word.startswith("val_") for word in words)
