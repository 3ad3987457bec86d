"""Sorts a module's forward passes into training steps and scorings.

Nothing at the call tells which it is: students also score without `no_grad`. So a pass waits. If a
gradient flows back through it, it is part of the next update. If none has by the time that the
weights could change, it was a scoring.
"""

import weakref
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from lessongrader.evidence.records import Rejected, Site, Unobserved
from lessongrader.kernel.adapters.torch import criteria
from lessongrader.kernel.adapters.torch.framework import PyTorch
from lessongrader.kernel.adapters.torch.tensors import as_array, first_tensor
from lessongrader.kernel.adapters.torch.updates import Step, Updates
from lessongrader.kernel.provenance.tracker import Tracker, as_matrix
from lessongrader.kernel.recorder.networks import Networks
from lessongrader.kernel.recorder.own_loops import Loops

_MOST_WAITING = 2**26  # input values; more than all of MNIST
_STEPS_OF_A_LOOP = 20  # gradients with no model, after which they are taken for a training
_COMPARED_ROWS = 16


@dataclass(eq=False)
class _Pass:
    model: Any
    x: NDArray[Any]
    result: NDArray[Any] | None  # None unless it has a row for each row of `x`
    site: Site
    epoch: object  # equal for the batches of one iteration over a DataLoader
    is_chained: bool  # `x` was computed from weights outside the model
    is_rounded: bool  # computed in 16 bits
    targets: NDArray[Any] | None = None
    loss: Callable[[], dict[str, Any]] | None = None


class Passes:
    def __init__(self, networks: Networks, loops: Loops, framework: PyTorch) -> None:
        self._networks, self._loops, self._journal = networks, loops, networks.journal
        self._framework = framework
        self.updates = Updates(self._journal, loops)
        self._waiting: list[_Pass] = []
        self._waiting_values = 0
        self._reached: list[_Pass] = []  # by the running `backward`
        self._epochs: weakref.WeakKeyDictionary[Any, object] = weakref.WeakKeyDictionary()
        self._epoch: object = None  # of a batch that has been fetched, and not yet used
        self._unfollowed = 0
        self._journal.on_settle.insert(0, self.flush)

    def forward(self, model: Any, run: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """Runs an outermost call of a module that has weights."""
        journal, x, rows = self._journal, first_tensor(args[:1] or kwargs), None
        if x is None:
            return run(*args, **kwargs)
        with journal.observing():
            rows = as_array(x)
            others = {name: value for name, value in kwargs.items() if value is not x}
            self._framework.note_call(model, x, args[1:], others)
            self.updates.commit_by_hand()
        try:
            with journal.inside():
                result = run(*args, **kwargs)
        except Exception:
            with journal.observing(matters=False):
                journal.write(Rejected(site=journal.site(), shape=tuple(x.shape)))
            raise
        with journal.observing():
            if rows is not None and (output := first_tensor(result)) is not None:
                self._add(model, rows, output, x.grad_fn is not None)
        return result

    def _add(self, model: Any, x: NDArray[Any], output: Any, is_chained: bool) -> None:
        x, result = _as_batch(x, as_array(output))
        epoch, self._epoch = self._epoch, None
        is_rounded = output.element_size() < 4 or torch.is_autocast_enabled(output.device.type)
        site = self._journal.site()
        found = _Pass(model, x, result, site, epoch or object(), is_chained, is_rounded)
        self._waiting.append(found)
        self._waiting_values += x.size
        if output.grad_fn:
            once = [found]  # a loss that is kept keeps its graph, which must not keep the rows
            output.grad_fn.register_prehook(lambda _: self._reach(once))
        if self._waiting_values > _MOST_WAITING or not (output.grad_fn or epoch):
            self.flush([model], keep=found if output.grad_fn else None)

    def _reach(self, once: list[_Pass]) -> None:
        self._reached += once
        once.clear()

    def fetched(self, iterator: Any) -> None:
        self._epoch = self._epochs.setdefault(iterator, object())

    def loss(self, function: str, given: Any, target: Any) -> None:
        """The first loss after a pass is that pass's."""
        last = self._waiting[-1] if self._waiting else None
        fitting = [each for each in self._waiting[-4:] if not each.loss and each.result is not None]
        values = np.atleast_1d(as_array(given))
        same = (each for each in fitting if np.array_equal(each.result, values))  # type: ignore[arg-type]
        found = next(same, last if last in fitting else None)
        if found and (outputs := found.result) is not None and len(outputs) == len(values):
            targets = found.targets = as_array(target)
            found.loss = lambda: criteria.describe(function, outputs, values, targets)

    def before_backward(self) -> None:
        self.updates.before_backward(list({id(p.model): p.model for p in self._waiting}.values()))

    def before_step(self) -> None:
        self.flush(self.updates.pending)
        self.updates.before_step()

    def differentiated(self, loss: Any, accumulates: bool) -> None:
        """After `backward`; or after `autograd.grad`, which leaves each `grad` as it is."""
        reached, self._reached = self._reached[::-1], []
        self._waiting = [each for each in self._waiting if each not in reached]
        self.flush([each.model for each in reached])
        is_split = len({id(each.model) for each in reached}) > 1 and any(
            each.is_chained for each in reached
        )
        if is_split or not reached:
            self._unfollowed += 1
            if self._unfollowed == _STEPS_OF_A_LOOP:
                self._journal.write(Unobserved(site=self._journal.site(), why="custom-loop"))
            return
        value = float(loss.detach()) if loss is not None and loss.numel() == 1 else None
        for each in reached:
            if each.loss and not self._loops.is_training(each.model):
                self._loops.recipe(each.model).update(each.loss())
            self.updates.hold(each.model, Step(each.x, each.targets, value), accumulates)

    def flush(self, models: list[Any] | None = None, keep: _Pass | None = None) -> None:
        """Records as scorings the passes that wait: of these models, or of all."""
        by_model: dict[int, list[_Pass]] = defaultdict(list)
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            is_due = each is not keep and (models is None or any(each.model is m for m in models))
            (by_model[id(each.model)] if is_due else self._waiting).append(each)
        self._waiting_values = sum(each.x.size for each in self._waiting)
        if models is None:
            self.updates.commit_by_hand()
        for passes in by_model.values():
            for _, group in groupby(passes, lambda p: (p.epoch, p.site, p.x.shape[1:])):
                self._score(list(group))

    def _score(self, passes: list[_Pass]) -> None:
        first, locator = passes[0], self._journal.locator
        if len(passes) == 1 and self._loops.is_last_batch(first.model, first.x):
            return
        self._loops.close(first.model)
        if len(passes) == 1:
            tracker = Tracker(locator, first.x, first.targets)
        else:
            tracker = Tracker(locator)
            for each in passes:
                tracker.add(each.x, each.targets)
        results = [each.result for each in passes if each.result is not None]
        is_noisy = self._differs_from_evaluation(first)
        result = np.concatenate(results) if len(results) == len(passes) and not is_noisy else None
        self._networks.scored(first.model, "call", tracker, result, first.site, is_noisy)

    def _differs_from_evaluation(self, made: _Pass) -> bool:
        """Only a difference in the outputs proves that Dropout or BatchNorm was active."""
        if made.result is None:
            return False
        few = slice(_COMPARED_ROWS)
        try:
            due = self._framework.outputs(made.model, made.x[few])
        except Exception:  # noqa: BLE001 - such as for a second input, which suits one batch only
            return False
        given = as_matrix(made.result[few])
        room = 0.05 if made.is_rounded else 1e-3
        return due.shape == given.shape and not np.allclose(due, given, room, room, equal_nan=True)


def _as_batch(x: NDArray[Any], result: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """PyTorch also takes one example without a batch axis."""
    if x.ndim > 1 and result.ndim and len(result) == len(x):
        return x, result
    if x.ndim > 1 and len(x) == 1:  # the outputs were squeezed
        return x, result.reshape(1, -1)
    if x.ndim <= 1 or result.ndim == 1 or result.shape[:1] == (1,):
        return np.atleast_1d(x)[None], result.reshape(1, -1)
    return x, None
