"""A faster path under Keras's `fit`, `evaluate` and `predict`, with the same results to the bit.

docs/acceleration.md explains how it works. Importing this package imports no framework, and
installing it runs no TensorFlow op.
"""

from contextlib import AbstractContextManager, nullcontext

from lessongrader.kernel.adapters.keras.accelerate import releases


def install() -> None:
    """Does nothing, and touches nothing private, under untested releases."""
    if releases.tested():
        from lessongrader.kernel.adapters.keras.accelerate import seam

        seam.install()


def prepare() -> None:
    """For the warm parent: what each of its children would do first. It starts no thread."""
    if releases.tested():
        from lessongrader.kernel.adapters.keras.accelerate import kernels, seam  # noqa: F401

        kernels.register_all()
        kernels.generate_products()


def own_ops() -> AbstractContextManager[None]:
    """For the grader's own calls of a model, which use each kind of op only a few times."""
    if releases.tested():
        from lessongrader.kernel.adapters.keras.accelerate import eligibility, kernels

        if eligibility.is_plain_runtime():
            return kernels.bare_kernels()
    return nullcontext()
