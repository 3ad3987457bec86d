"""Installs everything that records PyTorch.

Functions that TorchScript may compile are wrapped in proxies, through which it finds their source.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import wrapt
from torch.optim import optimizer
from torch.utils.data.dataloader import _BaseDataLoaderIter

from lessongrader.kernel.adapters.torch import criteria, state_dicts
from lessongrader.kernel.adapters.torch.framework import PyTorch
from lessongrader.kernel.adapters.torch.passes import Passes
from lessongrader.kernel.adapters.torch.tensors import first_tensor
from lessongrader.kernel.recorder.journal import Journal
from lessongrader.kernel.recorder.networks import Networks
from lessongrader.kernel.recorder.own_loops import Loops


def install(journal: Journal) -> None:
    framework = PyTorch(journal)
    networks = Networks(journal, framework)
    loops = Loops(networks)
    passes = Passes(networks, loops, framework)
    _watch_modules(journal, passes)
    _watch_training(journal, passes)
    _watch_loaders(journal, passes)
    state_dicts.install(networks, loops, passes)
    for owner in (torch.nn.Module, optimizer.Optimizer):
        wrapt.wrap_function_wrapper(owner, "__init__", partial(_noting_origin, journal))


def _noting_origin(journal: Journal, original: Any, made: Any, args: Any, kwargs: Any) -> None:
    original(*args, **kwargs)
    if not journal.busy:
        journal.note_origin(made)


def _observer(journal: Journal, note: Callable[..., None]) -> Callable[..., None]:
    def observe(*args: Any) -> None:
        if not journal.busy:
            with journal.observing():
                note(*args)

    return observe


def _watch_modules(journal: Journal, passes: Passes) -> None:
    """Also `model.forward(x)`, which many tutorials write for `model(x)`."""

    def call(original: Any, model: Any, args: Any, kwargs: Any) -> Any:
        if journal.busy or torch.jit.is_tracing() or torch.compiler.is_compiling():
            return original(*args, **kwargs)
        if model is None or next(model.parameters(), None) is None:  # a loss, or a transform
            return original(*args, **kwargs)
        return passes.forward(model, original, args, kwargs)

    def subclassed(subclass: Any, /, **options: Any) -> None:
        super(torch.nn.Module, subclass).__init_subclass__(**options)
        if "forward" in vars(subclass) and not subclass.__module__.startswith("torch."):
            wrapt.wrap_function_wrapper(subclass, "forward", call)

    wrapt.wrap_function_wrapper(torch.nn.Module, "__call__", call)
    wrapt.wrap_function_wrapper(torch.nn.Sequential, "forward", call)
    torch.nn.Module.__init_subclass__ = classmethod(subclassed)


def _watch_training(journal: Journal, passes: Passes) -> None:
    def note_loss(name: str, args: Any, kwargs: Any) -> None:
        given = dict(zip(("input", "target"), args, strict=False)) | kwargs
        passes.loss(name, given["input"], given["target"])

    def loss(name: str, original: Any, _: Any, args: Any, kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        _observer(journal, note_loss)(name, args, kwargs)
        return result

    def gradient(accumulates: bool, original: Any, _: Any, args: Any, kwargs: Any) -> Any:
        if journal.busy:
            return original(*args, **kwargs)
        with journal.observing():
            passes.before_backward()
        with journal.inside():  # a checkpointed module runs forward again in there
            result = original(*args, **kwargs)
        with journal.observing():
            passes.differentiated(first_tensor(args[:1]), accumulates)
        return result

    for name in criteria.NAMES:
        wrapt.wrap_function_wrapper(torch.nn.functional, name, partial(loss, name))
    wrapt.wrap_function_wrapper(torch.autograd, "backward", partial(gradient, True))
    wrapt.wrap_function_wrapper(torch.autograd, "grad", partial(gradient, False))
    before = _observer(journal, lambda *_: passes.before_step())
    after = _observer(journal, lambda stepped, *_: passes.updates.after_step(stepped))
    optimizer.register_optimizer_step_pre_hook(before)
    optimizer.register_optimizer_step_post_hook(after)


def _watch_loaders(journal: Journal, passes: Passes) -> None:
    """The batches of one iteration make one scoring, as those of Keras's `evaluate` do."""

    def fetch(original: Any, iterator: Any, *_: Any) -> Any:
        try:
            batch = original()
        except StopIteration:
            _observer(journal, passes.flush)()
            raise
        passes.fetched(iterator)
        return batch

    wrapt.wrap_function_wrapper(_BaseDataLoaderIter, "__next__", fetch)
