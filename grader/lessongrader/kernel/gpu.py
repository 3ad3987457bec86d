"""Starts CUDA in a child of the warm parent, which itself sees no GPU."""

import os
from collections.abc import Collection
from importlib.util import find_spec

from lessongrader.run.limits import MB
from lessongrader.run.protocol import GpuShare

_SETTLED = ("set_memory_growth", "set_visible_devices", "set_logical_device_configuration")


def take(share: GpuShare, needs: Collection[str]) -> None:
    """For each framework that the run names. Raises unless an op really ran on the GPU."""
    os.environ.update(CUDA_VISIBLE_DEVICES=share.uuid, CUDA_CACHE_DISABLE="1")
    starts = [_start_tensorflow] * ("keras" in needs)
    starts += [_start_pytorch] * ("torch" in needs and bool(find_spec("torch")))
    for start in starts:
        start(share.memory_mb // len(starts))


def _start_tensorflow(memory_mb: int) -> None:
    import tensorflow as tf
    from tensorflow.python.eager import context

    found = tf.config.list_physical_devices("GPU")
    if len(found) != 1:
        raise RuntimeError("TensorFlow cannot use the GPU. Is lessongrader[cuda] installed?")
    limit = tf.config.LogicalDeviceConfiguration(memory_limit=memory_mb)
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


def _start_pytorch(memory_mb: int) -> None:
    import torch

    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # or cuBLAS is not deterministic
    if not torch.cuda.is_available():
        raise RuntimeError("PyTorch cannot use the GPU. Is its CUDA build installed?")
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(min(1.0, memory_mb * MB / total))
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.backends.cudnn.allow_tf32 = False
    ones = torch.ones(2, 2, device="cuda")
    if (ones @ ones)[0, 0].item() != 2:
        raise RuntimeError("PyTorch did not compute on the GPU")
