"""Turns a large array into a tensor with one copy.

TensorFlow copies it so that nobody can change the tensor, and again to align it. Keras has often
made a third copy before those, to cast it.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import DTypeLike, NDArray
from tensorflow.python.framework.ops import EagerTensor

_ALIGNMENT = 64
_LARGE = 2**20  # bytes
_TYPES = (np.uint8, np.int32, np.int64, np.float32, np.float64)

# The memory of the copies made here, by id. No code of the student's sees it.
_private: weakref.WeakValueDictionary[int, NDArray[np.uint8]] = weakref.WeakValueDictionary()


def casting_once(stock: Callable[..., Any]) -> Callable[..., Any]:
    def cast(x: Any, dtype: str) -> Any:
        return _aligned_copy(x, dtype) if _is_large(x) and dtype == "float32" else stock(x, dtype)

    return cast


def converting_once(stock: Callable[..., Any]) -> Callable[..., Any]:
    def convert(value: Any, context: Any, dtype: Any = None) -> Any:
        if not _is_large(value) or (dtype is not None and tf.as_dtype(dtype) != value.dtype):
            return stock(value, context, dtype)
        if id(value.base) not in _private:
            value = _aligned_copy(value, value.dtype)
        context.ensure_initialized()
        return EagerTensor(value, context.device_name, None)

    return convert


def _is_large(value: Any) -> bool:
    return type(value) is np.ndarray and value.nbytes >= _LARGE and value.dtype in _TYPES


def _aligned_copy(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    size = array.size * np.dtype(dtype).itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    _private[id(memory)] = memory
    copy = memory[-memory.ctypes.data % _ALIGNMENT :][:size].view(dtype).reshape(array.shape)
    copy[...] = array
    return copy
