"""Runs Keras 2 spellings that have one meaning in Keras 3, and records each for the report."""

import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from types import ModuleType
from typing import Any

import wrapt

from lessongrader.evidence.records import Outdated
from lessongrader.kernel.adapters.keras import aliases
from lessongrader.kernel.habits import patching, served
from lessongrader.kernel.recorder.journal import Journal

Advise = Callable[[str, str | None], None]


def install(journal: Journal) -> None:
    @cache  # once for each spelling
    def advise(old: str, new: str | None) -> None:
        journal.write(Outdated(site=journal.site(), old=old, new=new))

    for package in aliases.PUBLIC_PACKAGES:
        for old, new in served.KERAS_MODULES.items():
            hook = partial(_add_module, advise, old, new)
            wrapt.register_post_import_hook(hook, f"{package}.{new}")
    for path, names in served.KERAS_ARGUMENTS.items():
        patching.wrap("keras", path, partial(_with_new_arguments, advise, names))
    patching.wrap("keras.src.activations", "get", partial(_activation, advise))
    wrapt.register_post_import_hook(partial(_wrap_compile, advise), "keras")
    wrapt.register_post_import_hook(partial(_add_names, advise), "keras")


def _add_module(advise: Advise, old: str, new: str, modern: ModuleType) -> None:
    full_name = modern.__name__ + old.removeprefix(new)

    def member(name: str) -> Any:
        if name == "__all__":
            return [each for each in vars(modern) if not each.startswith("_")]
        if name.startswith("_") or name not in vars(modern):
            return _submodule(full_name, name)
        advise(f"keras.{old}", f"keras.{new}")
        return vars(modern)[name]

    patching.add_module(full_name, __getattr__=member)
    # Not as an attribute, which `import *` would put over a variable named `noise`.
    vars(modern).pop(old.removeprefix(f"{new}."), None)
    vars(modern)["__getattr__"] = partial(_submodule, modern.__name__)


def _submodule(package: str, name: str) -> ModuleType:
    if module := sys.modules.get(f"{package}.{name}"):
        return module
    raise AttributeError(f"module {package!r} has no attribute {name!r}")


def _with_new_arguments(
    advise: Advise,
    names: dict[str, str | None],
    original: Callable[..., Any],
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    for old, new in names.items():
        if old in kwargs:
            advise(f"{old}=", new and f"{new}=")
            value = kwargs.pop(old)
            if new:
                kwargs[new] = value
    if kwargs.get("epsilon", 0) is None:  # an optimiser's; it stood for the default
        advise("epsilon=None", None)
        del kwargs["epsilon"]
    return original(*args, **kwargs)


def _activation(advise: Advise, original: Callable[[Any], Any], /, identifier: Any) -> Any:
    if isinstance(identifier, str) and (new := served.KERAS_ACTIVATIONS.get(identifier)):
        advise(f'activation="{identifier}"', f'activation="{new}"')
        return original(new)
    return original(identifier)


def _wrap_compile(advise: Advise, keras: ModuleType) -> None:
    """Where it is defined: Keras does not compile a loaded model whose class overrides it."""
    owner = next(each for each in keras.Model.__mro__ if "compile" in vars(each))
    patching.wrap(owner.__module__, f"{owner.__name__}.compile", partial(_compile, advise))


def _compile(
    advise: Advise, original: Callable[..., Any], model: Any, /, *args: Any, **kwargs: Any
) -> Any:
    # The third argument is now the losses' weights, which are numbers.
    third = args[2] if len(args) == 3 and "metrics" not in kwargs else None
    if isinstance(third, str | list) and any(isinstance(m, str) or callable(m) for m in third):
        advise("compile(optimizer, loss, [...])", "compile(optimizer, loss, metrics=[...])")
        args, kwargs["metrics"] = args[:2], third
    if isinstance(metric := kwargs.get("metrics"), str) or callable(metric):
        advise('metrics="accuracy"', 'metrics=["accuracy"]')
        kwargs["metrics"] = [metric]
    return original(model, *args, **kwargs)


def _add_names(advise: Advise, keras: ModuleType) -> None:
    def with_generator(old: str, new: str, parameters: str) -> Callable[..., Any]:
        def method(model: Any, generator: Any, *args: Any, **kwargs: Any) -> Any:
            advise(f"{old}()", f"{new}()")
            named = dict(zip(parameters.split(), args, strict=False))
            return getattr(model, new)(generator, **named, **kwargs)

        return method

    def rate(optimizer: Any) -> Any:
        advise("optimizer.lr", "optimizer.learning_rate")
        return optimizer.learning_rate

    def image_member(name: str) -> Any:
        if name != "ImageDataGenerator":
            return _submodule("keras.preprocessing.image", name)
        advise(f"keras.preprocessing.image.{name}", f"tf.keras.preprocessing.image.{name}")
        return getattr(import_module("keras._tf_keras.keras.preprocessing.image"), name)

    keras.preprocessing.image.__getattr__ = image_member
    for old, (new, parameters) in served.KERAS_METHODS.items():
        setattr(keras.Model, old, with_generator(old, new, parameters))
    optimizer = keras.optimizers.Optimizer
    optimizer.lr = property(rate, optimizer.learning_rate.fset)
