"""Starts CUDA in a child of the warm parent, which itself sees no GPU."""

import os

import tensorflow as tf
from tensorflow.python.eager import context

from lessongrader.run.protocol import GpuShare

_SETTLED = ("set_memory_growth", "set_visible_devices", "set_logical_device_configuration")


def take(share: GpuShare) -> None:
    """Raises unless an op really ran there: TensorFlow alone would fall back to the CPU."""
    os.environ.update(CUDA_VISIBLE_DEVICES=share.uuid, CUDA_CACHE_DISABLE="1")
    found = tf.config.list_physical_devices("GPU")
    if len(found) != 1:
        raise RuntimeError("TensorFlow cannot use the GPU. Is lessongrader[cuda] installed?")
    limit = tf.config.LogicalDeviceConfiguration(memory_limit=share.memory_mb)
    tf.config.set_logical_device_configuration(found[0], [limit])
    tf.config.experimental.enable_op_determinism()
    # It rounds factors to ten bits, which the tolerances of checks do not allow for.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    product = tf.matmul(tf.ones((2, 2)), tf.ones((2, 2)))
    if "GPU" not in product.backing_device or product.numpy()[0, 0] != 2:
        raise RuntimeError("TensorFlow did not compute on the GPU")
    # Tutorials begin with these calls, and they raise once a device is in use.
    for name in _SETTLED:
        setattr(context.context(), name, lambda *_, **__: None)
