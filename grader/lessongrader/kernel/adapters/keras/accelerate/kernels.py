"""Shortcuts on TensorFlow's way from an op to its kernel."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context
from tensorflow.python.framework.kernels import get_registered_kernels_for_op
from tensorflow.python.util import pywrap_xla_ops

_bare = ContextVar("bare", default=False)


@contextlib.contextmanager
def bare_kernels() -> Iterator[None]:
    """Single ops skip the function that TensorFlow would compile around each of them.

    Same kernels, same bits; but error texts differ, so keep student code outside.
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
