"""What following rows takes from SciPy, on first use: a NumPy lesson's bundle has no SciPy."""

import sys
from importlib import import_module
from typing import Any


def fft() -> Any:
    """For many small transforms, several times as fast as NumPy's."""
    return import_module("scipy.fft")


def kd_tree(points: Any, **options: Any) -> Any:
    return import_module("scipy.spatial").KDTree(points, **options)


def sparse() -> Any:
    return import_module("scipy.sparse")


def is_sparse(x: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sparse().issparse(x))
