"""Shortcuts on TensorFlow's way from an op to its kernel."""

import contextlib
import ctypes
from collections.abc import Iterator
from contextvars import ContextVar

import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context
from tensorflow.python.framework.kernels import get_registered_kernels_for_op
from tensorflow.python.util import pywrap_xla_ops

_bare = ContextVar("bare", default=False)


@contextlib.contextmanager
def bare_kernels() -> Iterator[None]:
    """Single ops skip the function that TensorFlow would compile around each of them.

    Error texts differ, and oneDNN takes over fewer ops, so keep the student's arithmetic outside.
    """
    context.ensure_initialized()
    handle, outer = context.context()._handle, _bare.get()
    token = _bare.set(True)
    try:
        pywrap_tfe.TFE_ContextSetRunEagerOpAsFunction(handle, False)
        yield
    finally:
        pywrap_tfe.TFE_ContextSetRunEagerOpAsFunction(handle, not outer)
        _bare.reset(token)


def register_all() -> None:
    """The first op adds XLA's kernels to the registry, and the next look-up copies all of it."""
    pywrap_xla_ops.get_cpu_kernel_names()
    get_registered_kernels_for_op("NoOp")


def generate_products() -> None:
    """oneDNN writes the machine code of its matrix products when it is first asked for one."""
    with contextlib.suppress(OSError, AttributeError):  # a build without it
        library = ctypes.CDLL(f"{tf.sysconfig.get_lib()}/libtensorflow_framework.so.2")
        size, one = ctypes.c_int64(8), ctypes.c_float(1)
        a, b, c = ((ctypes.c_float * size.value**2)() for _ in range(3))
        library.dnnl_sgemm(*b"NN", size, size, size, one, a, size, b, size, one, c, size)
