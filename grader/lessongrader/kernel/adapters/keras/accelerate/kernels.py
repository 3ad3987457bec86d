"""Shortcuts on TensorFlow's way from an op to its kernel, and into a graph."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from unittest.mock import patch

from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context
from tensorflow.core.config import flags
from tensorflow.python.framework.kernels import get_registered_kernels_for_op
from tensorflow.python.util import pywrap_xla_ops, tf_stack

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


@contextlib.contextmanager
def brief_tracing() -> Iterator[None]:
    """Ops are checked in C++, and share one Python stack. The graph is the same, errors are not."""
    flag, stack = flags.config().graph_building_optimization, tf_stack.extract_stack()
    before = flag.value()
    flag.reset(True)
    try:
        with patch.object(tf_stack, "extract_stack", lambda stacklevel=1: stack):
            yield
    finally:
        flag.reset(before)


def register_all() -> None:
    """The first op adds XLA's kernels to the registry, and the next look-up copies all of it."""
    pywrap_xla_ops.get_cpu_kernel_names()
    get_registered_kernels_for_op("NoOp")
