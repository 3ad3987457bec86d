"""The batches that Keras would draw from arrays, without its `tf.data` pipeline."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import tensorflow as tf
from keras.src import tree
from keras.src.trainers.data_adapters import array_slicing
from keras.src.trainers.data_adapters.array_data_adapter import ArrayDataAdapter
from tensorflow.python.eager import context

from lessongrader.kernel.adapters.keras.accelerate import releases

Tensors = list[Any]


class Epoch:
    """One pass over in-memory columns (inputs, targets, weights); the same in every epoch."""

    def __init__(self, adapter: Any, structure: Any, columns: Tensors) -> None:
        self.structure = structure
        self.columns = columns
        self.rows = int(adapter._num_samples)
        self.batch_size = int(adapter.batch_size)
        self.full_batches, self.remainder = divmod(self.rows, self.batch_size)
        self.batches = self.full_batches + bool(self.remainder)
        self._order = np.arange(self.rows, dtype=np.int64)
        if adapter._shuffle:
            self._order = _shuffled(adapter, tf.constant(self._order)).numpy()
        self._layout = (
            repr(structure),
            *((column.dtype, column._shape_tuple()[1:]) for column in columns),
        )

    @classmethod
    def of(cls, adapter: Any) -> Self | None:
        """The adapter's data, or None for all but dense numeric arrays in whole-row order."""
        if (
            type(adapter) is not ArrayDataAdapter
            or not isinstance(adapter.batch_size, int | np.integer)
            or min(adapter.batch_size, adapter._num_samples) < 1
            or not isinstance(adapter._shuffle, bool)
            or (adapter._shuffle and _shuffles_anew_each_epoch())
        ):
            return None
        try:
            arrays = array_slicing.convert_to_sliceable(adapter._inputs, "tensorflow")
            arrays = tree.lists_to_tuples(arrays)
            if not _is_dense(arrays):
                return None
            columns = [tf.convert_to_tensor(array) for array in tf.nest.flatten(arrays)]
        except (TypeError, ValueError):
            return None  # Keras's own pipeline will raise the error that the student should see.
        return cls(adapter, tf.nest.map_structure(lambda _: 0, arrays), columns)

    def rows_of(self, index: int) -> tuple[Any, int]:
        """A table of row numbers with a line for each batch of this one's size, and its line."""
        return (self._full_rows, index) if index < self.full_batches else (self._last_rows, 0)

    def batch(self, index: int) -> Tensors:
        rows = tf.constant(self._order[index * self.batch_size : (index + 1) * self.batch_size])
        return [tf.raw_ops.GatherV2(params=part, indices=rows, axis=0) for part in self.columns]

    def signature(self, index: int) -> tuple[Any, ...]:
        """Equal for batches that `tf.function` cannot tell apart."""
        return (self.batch_size if index < self.full_batches else self.remainder, self._layout)

    def nested(self, index: int) -> Any:
        """A batch as a Keras step receives it."""
        return tf.nest.pack_sequence_as(self.structure, self.batch(index))

    def spans(self, limit: int | None) -> Iterator[range]:
        """The runs of equally sized batches among the first `limit`."""
        indices = range(self.batches)[:limit]
        return filter(None, (indices[: self.full_batches], indices[self.full_batches :]))

    def __next__(self) -> Self:
        """`predict` pulls its batch from the iterator before it calls the step."""
        return self

    @cached_property
    def _full_rows(self) -> Any:
        return tf.constant(self._order[: self.rows - self.remainder].reshape(-1, self.batch_size))

    @cached_property
    def _last_rows(self) -> Any:
        return tf.constant(self._order[np.newaxis, self.rows - self.remainder :])


def _shuffles_anew_each_epoch() -> bool:
    return releases.current().shuffles_by_global_seed and context.global_seed() is None


def _shuffled(adapter: Any, rows: Any) -> Any:
    """Keras's seed is fixed when its pipeline is traced, so one order serves the whole fit."""
    if not releases.current().shuffles_by_global_seed:
        return adapter._tf_shuffle(rows)
    # Outside a pipeline the op would take another seed, and advance the student's random stream.
    return tf.data.Dataset.from_tensors(rows).map(tf.random.shuffle).get_single_element()


def _is_dense(arrays: Any) -> bool:
    if type(arrays) in (tuple, dict):
        return all(map(_is_dense, arrays.values() if isinstance(arrays, dict) else arrays))
    if isinstance(arrays, tf.Tensor):
        return bool(arrays.dtype.is_numeric or arrays.dtype.is_bool)
    return type(arrays) is np.ndarray and arrays.dtype.kind in "biuf"
