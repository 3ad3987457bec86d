"""Keras can be imported under several names, and each has modules of its own."""

import wrapt

PUBLIC_PACKAGES = ("keras", "keras._tf_keras.keras", "tensorflow.keras")


def replace(module: str, name: str, value: object) -> None:
    """Under each name, as soon as the module is imported by it."""
    for package in (*PUBLIC_PACKAGES, "keras.src"):
        wrapt.register_post_import_hook(
            lambda imported: setattr(imported, name, value), f"{package}.{module}"
        )
