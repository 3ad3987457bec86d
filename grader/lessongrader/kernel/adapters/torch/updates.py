"""Turns gradients into training steps, once an optimiser or the student's own code applies them."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from lessongrader.kernel.recorder.journal import Journal
from lessongrader.kernel.recorder.own_loops import Loops


@dataclass(frozen=True)
class Step:
    x: NDArray[Any]
    targets: NDArray[Any] | None
    loss: float | None


@dataclass
class _Gradients:
    """What has happened to one model's gradients."""

    weights: list[Any]  # those that its optimiser holds; all of them until one steps
    has_optimizer: bool = False
    is_fresh: bool = True  # they have been cleared since the last update
    updates: int = 0
    stale_updates: int = 0
    held: list[Step] = field(default_factory=list)


def _are_cleared(weights: list[Any]) -> bool:
    return not any(each.grad is not None and each.grad.any() for each in reversed(weights))


class Updates:
    """Call its methods inside `journal.observing()`."""

    def __init__(self, journal: Journal, loops: Loops) -> None:
        self._journal, self._loops = journal, loops
        self._gradients: dict[int, _Gradients] = {}
        self._pending: dict[int, Any] = {}  # the models that have had a gradient and no update
        self._uncleared: set[int] = set()  # before the running `backward`
        self._latest: list[Any] = []  # the models of the last `backward`

    @property
    def pending(self) -> list[Any]:
        return list(self._pending.values())

    def before_backward(self, models: list[Any]) -> None:
        """`models` are those that it may reach."""
        self._latest = []
        self._uncleared = {id(each) for each in models if not _are_cleared(self._of(each).weights)}

    def _of(self, model: Any) -> _Gradients:
        if (number := self._journal.number(model)) not in self._gradients:
            self._gradients[number] = _Gradients(list(model.parameters()))
        return self._gradients[number]

    def hold(self, model: Any, step: Step, accumulates: bool) -> None:
        gradients = self._of(model)
        if not any(model is each for each in self._latest):
            self._latest.append(model)
            if not (accumulates and id(model) in self._uncleared):
                gradients.is_fresh = True
                gradients.held.clear()  # those were looked at, as for a saliency map, and dropped
        self._loops.begin(model)
        gradients.held.append(step)
        self._pending[id(model)] = model

    def commit_by_hand(self) -> None:
        """`Loops` drops these steps again if the weights turn out not to have changed."""
        for model in self.pending:
            if not self._of(model).has_optimizer:
                self._commit(model)

    def _commit(self, model: Any) -> None:
        gradients = self._of(self._pending.pop(id(model)))
        held, gradients.held = gradients.held, []
        for step in held:
            self._loops.step(model, step.x, step.targets, step.loss)

    def before_step(self) -> None:
        for model in self.pending:
            self._loops.begin(model)

    def after_step(self, optimizer: Any) -> None:
        groups = optimizer.param_groups
        held = [weight for group in groups for weight in group["params"]]
        known, rate = set(map(id, held)), max(float(group.get("lr") or 0) for group in groups)
        for model in {id(each): each for each in (*self.pending, *self._latest)}.values():
            gradients, recipe = self._of(model), self._loops.recipe(model)
            own = [each for each in model.parameters() if id(each) in known]
            is_idle = not (own or gradients.has_optimizer) and _are_cleared(held)
            if not (own or is_idle):
                continue
            is_first = not self._loops.is_training(model)
            recipe.update(
                optimizer=type(optimizer).__name__,
                optimizer_site=self._journal.origin(optimizer),
                learning_rate=max(rate, 0 if is_first else recipe.get("learning_rate") or 0),
                optimizer_holds_other=is_idle,
            )
            if own and id(model) in self._pending:
                gradients.updates += 1
                gradients.stale_updates += not gradients.is_fresh
                recipe["keeps_gradients"] = gradients.stale_updates > gradients.updates / 2
            if own:
                gradients.weights, gradients.has_optimizer, gradients.is_fresh = own, True, False
            if id(model) in self._pending:
                self._commit(model)
