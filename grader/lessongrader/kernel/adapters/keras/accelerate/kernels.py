"""Lets single ops skip the function that TensorFlow would compile around each of them."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context

_bare = ContextVar("bare", default=False)


@contextlib.contextmanager
def bare_kernels() -> Iterator[None]:
    """Same kernels, same bits; but error texts differ, so keep student code outside."""
    context.ensure_initialized()
    handle, outer = context.context()._handle, _bare.get()
    token = _bare.set(True)
    try:
        pywrap_tfe.TFE_ContextSetRunEagerOpAsFunction(handle, False)
        yield
    finally:
        pywrap_tfe.TFE_ContextSetRunEagerOpAsFunction(handle, not outer)
        _bare.reset(token)
