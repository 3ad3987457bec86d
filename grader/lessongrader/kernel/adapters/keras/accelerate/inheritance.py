"""Tells Keras's own methods from those that a student has replaced."""

from typing import Any

import keras

# The names of these two classes differ between releases.
_BASES = {base.__module__: base for base in keras.Model.__mro__}
Trainer: Any = _BASES["keras.src.backend.tensorflow.trainer"]
BaseTrainer: Any = _BASES["keras.src.trainers.trainer"]


def inherits(instance: Any, method: str, owner: type) -> bool:
    """Looks at the bound method, since `LambdaCallback` and students assign to instances."""
    return getattr(getattr(instance, method, None), "__func__", None) is getattr(owner, method)
