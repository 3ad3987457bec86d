"""Reads tensors and runs modules, without changing anything that the student's code could see."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import xxhash
from numpy.typing import NDArray
from torch.utils._pytree import tree_leaves


def first_tensor(nested: Any) -> Any:
    """None if there is none."""
    return next(filter(torch.is_tensor, tree_leaves(nested)), None)


def as_array(tensor: Any) -> NDArray[Any]:
    """A copy, since the next operation may work in place."""
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.float()
    copy: NDArray[Any] = tensor.numpy(force=True).copy()
    return copy


def digest(tensors: Iterable[Any]) -> str:
    hashed = xxhash.xxh3_128()
    for tensor in tensors:
        if not torch.nn.parameter.is_lazy(tensor):
            hashed.update(as_array(tensor).tobytes())
    return hashed.hexdigest()


@contextmanager
def borrowed(model: Any, training: bool = False) -> Iterator[None]:
    """In this mode, and without the student's hooks.

    Afterwards its attributes, its running statistics and the random generators are as they were.
    """
    attributes = [(module, dict(vars(module))) for module in model.modules()]
    buffers = [(buffer, buffer.clone()) for buffer in model.buffers()]
    python, numpy = random.getstate(), np.random.get_state()
    gpus = [0] if torch.cuda.is_initialized() else []
    try:
        for module, _ in attributes:
            module.training = training
            vars(module)["_forward_hooks"] = {}
        with (
            torch.random.fork_rng(gpus),
            torch.inference_mode(False),
            torch.no_grad(),
            torch.autocast("cpu", enabled=False),
        ):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        for buffer, value in buffers:
            if not torch.equal(buffer, value):
                buffer.data.copy_(value)  # `data`, or a pending `backward` would see a new version
        for module, before in attributes:
            vars(module).clear()
            vars(module).update(before)
