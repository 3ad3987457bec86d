"""Sees the batches of a `tf.data` set or a generator as Keras takes them.

Iterating such an input a second time would use it up or reshuffle it, and so change the training.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import keras
import tensorflow as tf

from lessongrader.kernel.adapters.keras.compat import (
    OwnedIterator,
    TFEpochIterator,
    can_convert_arrays,
)
from lessongrader.kernel.provenance.tracker import Tracker
from lessongrader.kernel.recorder.journal import Journal


def is_stream(inputs: Any) -> bool:
    return not can_convert_arrays(inputs)


def hand_over(receive: Callable[[Any], None], tensors: Any) -> None:
    """Adds an op to the graph being traced, which calls `receive` with these tensors' values.

    It has no output, and so leaves the arithmetic as it is.
    """
    flat = keras.tree.flatten(tensors)
    places = [at for at, each in enumerate(flat) if isinstance(each, tf.Tensor)]

    def received(*values: Any) -> None:
        filled = dict(enumerate(flat)) | dict(zip(places, values, strict=True))
        receive(keras.tree.pack_sequence_as(tensors, list(filled.values())))

    tf.numpy_function(received, [flat[at] for at in places], [])


class Tap:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.tracker: Tracker | None = None

    def install(self) -> None:
        advance = TFEpochIterator.__next__

        def tapped(epoch: Any) -> Any:
            step = advance(epoch)
            iterator = step[-1]
            if self._wanted() and isinstance(iterator, tf.data.Iterator):
                self._intercept(iterator, "_next_internal", lambda batch: batch)
                self._intercept(iterator, "get_next_as_optional", _value_of)
            return step

        TFEpochIterator.__next__ = tapped
        fetch = OwnedIterator.get_next

        @wraps(fetch)
        def get_next(iterator: Any) -> Any:
            """Keras 3.13 fetches the batch inside its traced step."""
            batch = fetch(iterator)
            if self.tracker is not None and not tf.executing_eagerly():
                hand_over(self._add, batch)
            return batch

        OwnedIterator.get_next = get_next

    def _add(self, batch: Any) -> None:
        if self.tracker and self._wanted() and batch is not None:
            with self._journal.observing(matters=False):  # a call with no rows says so itself
                self.tracker.add(*keras.utils.unpack_x_y_sample_weight(batch)[:2])

    def _wanted(self) -> bool:
        return self.tracker is not None and self.tracker.wants_more

    def _intercept(self, iterator: Any, name: str, unwrap: Callable[[Any], Any]) -> None:
        if name in vars(iterator):
            return
        original = getattr(iterator, name)

        def seen() -> Any:
            taken = original()
            if self._wanted() and tf.executing_eagerly():
                self._add(unwrap(taken))
            return taken

        vars(iterator)[name] = seen


def _value_of(optional: Any) -> Any:
    return optional.get_value() if optional.has_value() else None
