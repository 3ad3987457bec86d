"""A faster path under Keras's `fit`, `evaluate` and `predict`, with the same results to the bit.

docs/acceleration.md explains how it works. Importing this package runs no TensorFlow op.
"""

from lessongrader.kernel.adapters.keras.accelerate.seam import install, uninstall

__all__ = ["install", "uninstall"]
