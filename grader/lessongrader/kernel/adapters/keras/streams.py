"""Sees the batches of a `tf.data` set or a generator as Keras takes them.

Iterating such an input a second time would use it up or reshuffle it, and so change the training.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from lessongrader.kernel.adapters.keras.compat import TFEpochIterator, can_convert_arrays
from lessongrader.kernel.provenance.tracker import Tracker
from lessongrader.kernel.recorder.journal import Journal


def is_stream(inputs: Any) -> bool:
    return not can_convert_arrays(inputs)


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

    def _wanted(self) -> bool:
        return self.tracker is not None and self.tracker.wants_more

    def _intercept(self, iterator: Any, name: str, unwrap: Callable[[Any], Any]) -> None:
        if name in vars(iterator):
            return
        original = getattr(iterator, name)

        def seen() -> Any:
            taken = original()
            if self.tracker and self._wanted() and tf.executing_eagerly():
                with self._journal.observing(matters=False):  # a call with no rows says so itself
                    if (batch := unwrap(taken)) is not None:
                        self.tracker.add(*keras.utils.unpack_x_y_sample_weight(batch)[:2])
            return taken

        vars(iterator)[name] = seen


def _value_of(optional: Any) -> Any:
    return optional.get_value() if optional.has_value() else None
