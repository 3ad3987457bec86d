"""Keeps a function whose name is later used for something else, as in `relu = relu(z)`."""

from collections.abc import Callable, MutableMapping
from types import CodeType
from typing import Any

_last_function: dict[str, Callable[..., Any]] = {}


def install(shell: Any) -> None:
    run_code = shell.run_code

    def run_statement(code: CodeType, *args: Any, **kwargs: Any) -> Any:
        named = ((name, shell.user_ns.get(name)) for name in code.co_names)
        _last_function.update((name, value) for name, value in named if _is_function(value))
        return run_code(code, *args, **kwargs)

    shell.run_code = run_statement


def restore(namespace: MutableMapping[str, Any], name: str) -> None:
    """In the namespace itself, since the student's other functions may call it."""
    if name in _last_function and not _is_function(namespace.get(name)):
        namespace[name] = _last_function[name]


def _is_function(value: object) -> bool:
    """A layer can be called too, but `dropout = Dropout(0.5)` is no new answer."""
    return callable(value) and not hasattr(type(value), "trainable_weights")
