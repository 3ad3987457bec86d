"""Gathers the steps of a loop that the student wrote into trainings."""

import ast
import linecache
import sys
import time
import traceback
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from lessongrader.kernel.provenance.tracker import Tracker, length, parts
from lessongrader.kernel.recorder.journal import Journal
from lessongrader.kernel.recorder.networks import Networks


@dataclass
class _Stretch:
    """The steps since the model was last used for anything else."""

    model: Any
    facts: dict[str, Any]  # fields of its `Training`
    tracker: Tracker
    sizes: list[int] = field(default_factory=list)  # of each step's batch
    losses: list[float] = field(default_factory=list)
    last_batch: Any = None
    first: tuple[float, int] | None = None  # the time and the count of clock readings
    last: tuple[float, int] = (0, 0)


class Loops:
    """Call its methods inside `journal.observing()`."""

    def __init__(self, networks: Networks) -> None:
        self._networks, self._journal = networks, networks.journal
        self._open: dict[int, _Stretch] = {}
        self._recipes: dict[int, dict[str, Any]] = {}
        self._journal.on_settle.insert(0, self._close_all)

    def recipe(self, model: Any) -> dict[str, Any]:
        """For the adapter to fill in: the loss, the optimiser and other fields of `Training`."""
        unknown = {"loss": "custom", "optimizer": "written by hand"}
        return self._recipes.setdefault(self._journal.number(model), unknown)

    def begin(self, model: Any) -> None:
        """A step may follow. Called before the weights change, and from the student's stack."""
        journal = self._journal
        if (number := journal.number(model)) not in self._open:
            facts = {"site": journal.site(), "may_stop": is_in_loop_with_exit(journal)}
            facts |= self._networks.starting(model)
            self._open[number] = _Stretch(model, facts, Tracker(journal.locator))

    def step(self, model: Any, inputs: Any, targets: Any, loss: float | None) -> None:
        """Touches no framework, so a compiled function may call it while it runs."""
        stretch = self._open[self._journal.number(model)]
        stretch.last = time.monotonic(), self._journal.clocks
        stretch.first = stretch.first or stretch.last
        stretch.last_batch = inputs
        stretch.sizes.append(0 if inputs is None else length(inputs))
        stretch.losses += [] if loss is None else [loss]
        if inputs is not None and stretch.tracker.wants_more:
            stretch.tracker.add(inputs, targets)

    def is_training(self, model: Any) -> bool:
        stretch = self._open.get(self._journal.number(model))
        return bool(stretch and stretch.sizes)

    def is_last_batch(self, model: Any, inputs: Any) -> bool:
        """A look at the batch that was just trained on is part of the step."""
        if not self.is_training(model):
            return False
        last = self._open[self._journal.number(model)].last_batch
        return last is not None and all(map(np.array_equal, parts(last), parts(inputs)))

    def close(self, model: Any) -> None:
        """Before the model is scored, saved, fitted or given other weights."""
        stretch = self._open.pop(self._journal.number(model), None)
        if not (stretch and stretch.first):
            return
        is_unchanged = self._networks.framework.fingerprint(model) == stretch.facts["start"]
        if is_unchanged and not self.recipe(model).get("optimizer_holds_other"):
            return  # gradients were only looked at
        rows, examples = stretch.tracker.rows(), sum(stretch.sizes)
        passes = max(1, round(examples / len(rows.ids))) if rows else 1
        losses = np.array_split(stretch.losses, min(passes, len(stretch.sizes)))
        self._networks.trained(
            model,
            stretch.tracker,
            None,
            how="loop",
            batch_size=max(stretch.sizes) or None,
            updates=len(stretch.sizes),
            examples=examples,
            history={"loss": [part.mean() for part in losses]} if stretch.losses else {},
            seconds=stretch.last[0] - stretch.first[0],
            clocks=(stretch.first[1], stretch.last[1]),
            **stretch.facts,
            **self.recipe(model),
        )

    def _close_all(self) -> None:
        for stretch in list(self._open.values()):
            self.close(stretch.model)


def is_in_loop_with_exit(journal: Journal) -> bool:
    """Whether a loop of the student's, around the running line, can end before its last round."""
    return any(
        line in lines
        for frame, line in traceback.walk_stack(sys._getframe())
        if journal.is_students(name := frame.f_code.co_filename)
        for lines in _loops_with_exit("".join(linecache.getlines(name)))
    )


@lru_cache(maxsize=32)
def _loops_with_exit(source: str) -> list[range]:
    return [
        range(loop.lineno, (loop.end_lineno or loop.lineno) + 1)
        for loop in ast.walk(ast.parse(source))
        if isinstance(loop, ast.For | ast.While)
        if isinstance(getattr(loop, "test", None), ast.BoolOp | ast.UnaryOp)
        or any(isinstance(node, ast.Break | ast.Return) for node in ast.walk(loop))
    ]
