"""Records a model's `fit`, `train_on_batch`, `evaluate` and `predict`, and direct calls."""

import inspect
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf

from lessongrader.evidence.records import Rejected
from lessongrader.kernel.adapters.keras import anatomy, recipes
from lessongrader.kernel.adapters.keras.streams import Tap, is_stream
from lessongrader.kernel.adapters.keras.tapes import Tapes
from lessongrader.kernel.provenance.tracker import Tracker, as_arrays, length, take
from lessongrader.kernel.recorder.networks import Networks
from lessongrader.kernel.recorder.own_loops import Loops, is_in_loop_with_exit

Method = Callable[..., Any]
_FEWEST_VALIDATED = 30  # rows; fewer are a look at some examples


@dataclass
class _Fit:
    """What is gathered while `fit` runs."""

    model: Any
    train: Tracker
    validation: Tracker
    weights: list[Any] = field(default_factory=list)  # finding them takes longer than reading them
    states: list[str] = field(default_factory=list)
    watched: tuple[Any, Any] = (None, None)  # the rows and labels that a callback last scored


class Methods:
    def __init__(self, networks: Networks, loops: Loops, tapes: Tapes) -> None:
        self._networks, self._loops, self._tapes = networks, loops, tapes
        self._journal = networks.journal
        self._tap = Tap(self._journal)
        self._fit: _Fit | None = None

    def install(self) -> None:
        self._tap.install()
        model, history = keras.Model, keras.callbacks.History
        model.fit = self._fitting(model.fit)
        model.train_on_batch = self._stepping(model.train_on_batch)
        model.evaluate = self._scoring(model.evaluate, "evaluate")
        model.test_on_batch = self._scoring(model.test_on_batch, "evaluate")
        model.predict = self._scoring(model.predict, "predict")
        model.predict_on_batch = self._scoring(model.predict_on_batch, "predict")
        model.__call__ = self._calling(model.__call__)
        history.on_epoch_end = self._ending_epoch(history.on_epoch_end)

    @contextmanager
    def _tapping(self, tracker: Tracker | None, x: Any) -> Iterator[None]:
        before, self._tap.tracker = self._tap.tracker, tracker if tracker and is_stream(x) else None
        try:
            with self._journal.inside():
                yield
        finally:
            self._tap.tracker = before

    def _tracker(self, x: Any, y: Any, stream: Tracker) -> Tracker:
        return stream if is_stream(x) else Tracker(self._journal.locator, x, y)

    def _fitting(self, original: Method) -> Method:
        signature, journal = inspect.signature(original), self._journal

        @wraps(original)
        def fit(model: Any, *args: Any, **kwargs: Any) -> Any:
            if journal.busy or not model.compiled:
                return original(model, *args, **kwargs)
            facts: dict[str, Any] = {"finished": False}
            with journal.observing():
                self._loops.close(model)
                facts |= recipes.of_compiled(model, journal)
                facts |= self._networks.starting(model) if model.weights else {}
                facts["updates"] = -int(model.optimizer.iterations.numpy())
            self._fit = running = _Fit(model, Tracker(journal.locator), Tracker(journal.locator))
            earlier, clocks, began = (
                getattr(model, "history", None),
                journal.clocks,
                time.monotonic(),
            )
            try:
                with self._tapping(running.train, _rows(args, kwargs)[0]):
                    history = original(model, *args, **kwargs)
                facts["finished"] = True
                return history
            finally:
                self._fit = None
                facts |= {"seconds": time.monotonic() - began, "clocks": (clocks, journal.clocks)}
                with journal.observing(matters=facts["finished"]):
                    call = signature.bind(model, *args, **kwargs)
                    call.apply_defaults()
                    latest: Any = getattr(model, "history", None)
                    facts["history"] = {} if latest is earlier else _numbers(latest.history)
                    self._note_fit(running, call.arguments, facts)

        return fit

    def _ending_epoch(self, original: Method) -> Method:
        """`History` is part of every fit, and its turn comes after the student's callbacks."""

        @wraps(original)
        def on_epoch_end(history: Any, *args: Any, **kwargs: Any) -> None:
            original(history, *args, **kwargs)
            if (fit := self._fit) and history.model is fit.model:
                fit.weights = fit.weights or fit.model.weights
                fit.states.append(anatomy.digest(fit.weights))

        return on_epoch_end

    def _note_fit(self, fit: _Fit, given: dict[str, Any], facts: dict[str, Any]) -> None:
        train, validation = self._split(fit, given)
        facts |= recipes.of_callbacks(given["callbacks"])
        facts["epochs"] = max(0, int(given["epochs"] - given["initial_epoch"]))
        facts["may_stop"] |= facts["epochs"] == 1 and is_in_loop_with_exit(self._journal)
        facts["updates"] += int(fit.model.optimizer.iterations.numpy())
        if rates := facts["history"].get("learning_rate"):
            facts["learning_rate"] = max(rates)
        self._networks.trained(
            fit.model,
            train,
            validation if facts["history"] else None,
            how="fit",
            site=self._journal.site(),
            batch_size=given["batch_size"] and int(given["batch_size"]),
            states=fit.states,
            **facts,
        )

    def _split(self, fit: _Fit, given: dict[str, Any]) -> tuple[Tracker, Tracker | None]:
        x, y, held = given["x"], given["y"], given["validation_data"]
        if held is not None:
            held_x, held_y, _ = keras.utils.unpack_x_y_sample_weight(held)
            return self._tracker(x, y, fit.train), self._tracker(held_x, held_y, fit.validation)
        if not given["validation_split"]:
            # A callback of the student's own may do the validating.
            rows = fit.watched[0]
            validates = hasattr(rows, "shape") and len(rows) >= _FEWEST_VALIDATED
            validation = self._tracker(*fit.watched, fit.validation) if validates else None
            return self._tracker(x, y, fit.train), validation
        x, y = as_arrays(x), None if y is None else as_arrays(y)
        cut = math.floor(length(x) * (1.0 - given["validation_split"]))
        first, rest = (
            Tracker(self._journal.locator, take(x, part), None if y is None else take(y, part))
            for part in (slice(cut), slice(cut, None))
        )
        return first, rest

    def _stepping(self, original: Method) -> Method:
        journal, loops = self._journal, self._loops

        @wraps(original)
        def train_on_batch(model: Any, *args: Any, **kwargs: Any) -> Any:
            if journal.busy or not model.compiled:
                return original(model, *args, **kwargs)
            with journal.observing():
                if not loops.is_training(model):
                    recipe = recipes.of_compiled(model, journal)
                    loops.recipe(model).update(recipe, takes_gradients=False)
                loops.begin(model)
            with journal.inside():
                logs = original(model, *args, **kwargs)
            with journal.observing():
                loss = logs["loss"] if isinstance(logs, dict) else np.ravel(logs)[0]
                loops.step(model, *_rows(args, kwargs), float(loss))
            return logs

        return train_on_batch

    def _scoring(self, original: Method, how: Literal["evaluate", "predict"]) -> Method:
        @wraps(original)
        def scoring(model: Any, *args: Any, **kwargs: Any) -> Any:
            if self._journal.busy or not tf.executing_eagerly():
                self._note_watched(model, how, args, kwargs)
                validating = self._fit if kwargs.get("_use_cached_eval_dataset") else None
                tracker = validating.validation if validating else None
                with self._tapping(tracker, _rows(args, kwargs)[0]):
                    return original(model, *args, **kwargs)
            return self._score(original, how, model, args, kwargs)

        return scoring

    def _calling(self, original: Method) -> Method:
        @wraps(original)
        def call(model: Any, *args: Any, **kwargs: Any) -> Any:
            x = _rows(args, kwargs)[0]
            if self._journal.busy or isinstance(keras.tree.flatten(x)[0], keras.KerasTensor):
                self._note_watched(model, "call", args, kwargs)
                return original(model, *args, **kwargs)
            if self._tapes.is_recording or kwargs.get("training") or not tf.executing_eagerly():
                forward = lambda: original(model, *args, **kwargs)  # noqa: E731
                return self._tapes.forward(model, x, forward, bool(kwargs.get("training")))
            return self._score(original, "call", model, args, kwargs)

        return call

    def _note_watched(
        self, model: Any, how: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        fit = self._fit
        if not (fit and fit.model is model and tf.executing_eagerly()) or kwargs.get("training"):
            return
        if self._journal.is_students(sys._getframe(2).f_code.co_filename):
            x, y = _rows(args, kwargs)
            fit.watched = x, y if how == "evaluate" else None

    def _score(
        self,
        original: Method,
        how: Literal["evaluate", "predict", "call"],
        model: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        journal, stream = self._journal, Tracker(self._journal.locator)
        x, y = _rows(args, kwargs)
        try:
            with self._tapping(stream, x):
                result = original(model, *args, **kwargs)
        except Exception:
            with journal.observing(matters=False):
                journal.write(Rejected(site=journal.site(), shape=tuple(x.shape)))
            raise
        with journal.observing(matters=how != "call"):
            if is_stream(x) or not self._loops.is_last_batch(model, x):
                self._loops.close(model)
                tracker = self._tracker(x, y if how == "evaluate" else None, stream)
                self._networks.scored(model, how, tracker, result if how == "call" else None)
        return result


def _rows(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """The inputs and the targets of a call, if it has any."""
    x = args[0] if args else kwargs.get("x", kwargs.get("inputs"))
    return x, args[1] if len(args) > 1 else kwargs.get("y")


def _numbers(history: dict[str, Any]) -> dict[str, tuple[float, ...]]:
    return {
        str(name)[:200]: tuple(map(float, values))
        for name, values in history.items()
        if all(np.ndim(value) == 0 and np.isreal(value) for value in values)
    }
