"""Keras can be imported under several names, and each has modules of its own."""

import importlib

_PACKAGES = ("keras", "keras.src", "keras._tf_keras.keras", "tensorflow.keras")


def replace(module: str, name: str, value: object) -> None:
    for package in _PACKAGES:
        setattr(importlib.import_module(f"{package}.{module}"), name, value)
