"""The exact releases under which equality with stock Keras has been shown, and how they differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    shuffles_by_global_seed: bool  # otherwise by the number of the epoch
    traces_the_fetch: bool  # the traced train and test steps take an iterator, not a batch


# By the versions of Keras and TensorFlow. Even a patch release may change the order of batches.
_TESTED = {
    ("3.13.2", "2.20.0"): Release(shuffles_by_global_seed=True, traces_the_fetch=True),
    ("3.16.0", "2.22.1"): Release(shuffles_by_global_seed=False, traces_the_fetch=False),
}


def tested() -> Release | None:
    import keras
    import tensorflow as tf

    return _TESTED.get((keras.__version__, tf.__version__))


def current() -> Release:
    """For the modules that run only once `install` has found a tested release."""
    release = tested()
    assert release
    return release
