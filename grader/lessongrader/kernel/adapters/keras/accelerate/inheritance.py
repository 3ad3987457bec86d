"""Tells Keras's own methods from those that a student has replaced."""

from typing import Any


def inherits(instance: Any, method: str, owner: type) -> bool:
    """Looks at the bound method, since `LambdaCallback` and students assign to instances."""
    return getattr(getattr(instance, method, None), "__func__", None) is getattr(owner, method)
