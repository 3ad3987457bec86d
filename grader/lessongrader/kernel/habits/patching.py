"""Changes a library as soon as it is imported, or at once if it has been."""

import sys
from collections.abc import Callable
from functools import partial, reduce, wraps
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import wrapt


def wrap(module: str, path: str, wrapper: Callable[..., Any]) -> None:
    """A call of `module.path` becomes `wrapper(original, *args, **kwargs)`."""
    *owners, name = path.split(".")
    patched: list[object] = []

    def patch(owners: list[str], imported: ModuleType) -> None:
        owner = reduce(getattr, owners, imported)
        if owner in patched:
            return
        patched.append(owner)
        original = getattr(owner, name)

        @wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, call)

    wrapt.register_post_import_hook(partial(patch, owners), module)
    if owners:  # `import tensorflow.io` makes a second module, which takes the first one's place
        wrapt.register_post_import_hook(partial(patch, owners[1:]), f"{module}.{owners[0]}")


def add_module(name: str, /, **members: object) -> ModuleType:
    """Makes up a package that can be imported."""
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = ModuleSpec(name, None, is_package=True)
    vars(module).update(members, __path__=[])
    return module
