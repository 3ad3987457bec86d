"""Records Keras's `fit`, `evaluate` and `predict`, and direct calls of a model."""

import inspect
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf

from lessongrader.evidence.records import EarlyStopping, Fit, Rejected, Rows, Scoring, Unobserved
from lessongrader.kernel.provenance.tracker import Tracker, as_arrays, length, take
from lessongrader.kernel.recorder import anatomy
from lessongrader.kernel.recorder.export import Exporter, fingerprint
from lessongrader.kernel.recorder.journal import Journal, Trained
from lessongrader.kernel.recorder.streams import Tap, is_stream

Method = Callable[..., Any]
_MOST_SCORINGS = 30_000
_FEWEST_VALIDATED = 30  # rows; fewer are a look at some examples


class Watcher:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._exporter = Exporter(journal)
        self._tap = Tap(journal)
        self._validation: Tracker | None = None
        self._watched: dict[int, Any] = {}  # what callbacks gave each model in the running fit
        self._trained_on: dict[int | str, Rows] = {}  # by a model's number, and by its weights
        self._scorings = 0
        self._custom_loop = False

    def install(self) -> None:
        self._tap.install()
        model = keras.Model
        model.fit = self._fit(model.fit)
        model.evaluate = self._scoring(model.evaluate, "evaluate")
        model.test_on_batch = self._scoring(model.test_on_batch, "evaluate")
        model.predict = self._scoring(model.predict, "predict")
        model.predict_on_batch = self._scoring(model.predict_on_batch, "predict")
        model.__call__ = self._call(model.__call__)
        self._journal.after(model, "train_on_batch", self._note_custom_loop)
        self._journal.after(tf.GradientTape, "gradient", self._note_custom_loop)

    def _note_custom_loop(self, *_: object, **__: object) -> None:
        if not self._custom_loop:
            self._custom_loop = True
            self._journal.write(Unobserved(site=self._journal.site(), why="custom-loop"))

    @contextmanager
    def _tapping(self, tracker: Tracker | None) -> Iterator[None]:
        before, self._tap.tracker = self._tap.tracker, tracker
        try:
            with self._journal.inside():
                yield
        finally:
            self._tap.tracker = before

    def _tracker(self, inputs: Any, stream: Tracker) -> Tracker:
        return stream if is_stream(inputs) else Tracker(self._journal.locator, inputs)

    def _fit(self, original: Method) -> Method:
        signature = inspect.signature(original)
        journal = self._journal

        @wraps(original)
        def fit(model: Any, *args: Any, **kwargs: Any) -> Any:
            if journal.busy or not model.compiled:
                return original(model, *args, **kwargs)
            start = ""
            with journal.observing():
                start = fingerprint(model) if model.weights else ""
            train, validation = Tracker(journal.locator), Tracker(journal.locator)
            self._validation, earlier = validation, getattr(model, "history", None)
            self._watched.clear()
            journal.checkpoints, began, finished = [], time.monotonic(), False
            try:
                with self._tapping(train):
                    history = original(model, *args, **kwargs)
                finished = True
                return history
            finally:
                seconds = time.monotonic() - began
                with journal.observing(matters=finished):
                    call = signature.bind(model, *args, **kwargs)
                    call.apply_defaults()
                    latest: Any = getattr(model, "history", None)
                    self._note_fit(
                        model,
                        call.arguments,
                        *self._split(
                            call.arguments, train, validation, self._watched.get(id(model))
                        ),
                        history={} if latest is earlier else _numbers(latest.history),
                        start=start,
                        finished=finished,
                        seconds=seconds,
                    )

        return fit

    def _split(
        self, given: dict[str, Any], train: Tracker, validation: Tracker, watched: Any
    ) -> tuple[Tracker, Tracker | None]:
        x, held = given["x"], given["validation_data"]
        if held is not None:
            held_x = keras.utils.unpack_x_y_sample_weight(held)[0]
            return self._tracker(x, train), self._tracker(held_x, validation)
        if not given["validation_split"]:
            # A callback of the student's own may do the validating.
            validates = hasattr(watched, "shape") and len(watched) >= _FEWEST_VALIDATED
            return self._tracker(x, train), self._tracker(
                watched, validation
            ) if validates else None
        x = as_arrays(x)
        cut = math.floor(length(x) * (1.0 - given["validation_split"]))
        first, rest = take(x, slice(cut)), take(x, slice(cut, None))
        return self._tracker(first, train), self._tracker(rest, validation)

    def _note_fit(
        self,
        model: Any,
        given: dict[str, Any],
        train: Tracker,
        validation: Tracker | None,
        **seen: Any,
    ) -> None:
        journal, rows = self._journal, train.rows()
        callbacks = getattr(given["callbacks"], "callbacks", given["callbacks"])
        callbacks = keras.tree.flatten(callbacks or [])
        stopping = [c for c in callbacks if isinstance(c, keras.callbacks.EarlyStopping)]
        loss, from_logits = _loss(model)
        optimizer = getattr(model.optimizer, "inner_optimizer", model.optimizer)
        record = Fit(
            site=journal.site(),
            model=journal.number(model),
            network=anatomy.describe(model, train, rows, journal.locator),
            loss=loss,
            from_logits=from_logits,
            optimizer=type(optimizer).__name__,
            batch_size=given["batch_size"] and int(given["batch_size"]),
            initial_epoch=int(given["initial_epoch"]),
            epochs=int(given["epochs"]),
            callbacks=tuple(type(callback).__name__ for callback in callbacks),
            early_stopping=next(
                (
                    EarlyStopping(monitor=c.monitor, restores=c.restore_best_weights)
                    for c in stopping
                ),
                None,
            ),
            end=fingerprint(model),
            checkpoints=tuple(journal.checkpoints),
            train=rows,
            validation=(validation and seen["history"] and self._exporter.use(model, validation))
            or None,
            test_sample=self._exporter.on_test_split(model, rows)
            if rows and seen["history"]
            else None,
            **seen,
        )
        journal.write(record)
        if rows and record.history:
            journal.trained.pop(rows.dataset, None)
            journal.trained[rows.dataset] = Trained(model, rows, journal.locator)
            self._trained_on.update(
                dict.fromkeys((record.model, record.end, *record.checkpoints), rows)
            )

    def _scoring(self, original: Method, how: Literal["evaluate", "predict"]) -> Method:
        @wraps(original)
        def scoring(model: Any, *args: Any, **kwargs: Any) -> Any:
            if self._journal.busy or not tf.executing_eagerly():
                self._note_watched(model, args, kwargs)
                validating = kwargs.get("_use_cached_eval_dataset")
                with self._tapping(self._validation if validating else None):
                    return original(model, *args, **kwargs)
            return self._score(original, how, model, args, kwargs)

        return scoring

    def _call(self, original: Method) -> Method:
        @wraps(original)
        def call(model: Any, *args: Any, **kwargs: Any) -> Any:
            plain = not (self._journal.busy or kwargs.get("training")) and tf.executing_eagerly()
            if plain and not isinstance(keras.tree.flatten(args or [0])[0], keras.KerasTensor):
                return self._score(original, "call", model, args, kwargs)
            self._note_watched(model, args, kwargs)
            return original(model, *args, **kwargs)

        return call

    def _note_watched(self, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        by_student = self._journal.is_students(sys._getframe(2).f_code.co_filename)
        if (
            by_student
            and self._journal.busy
            and tf.executing_eagerly()
            and not kwargs.get("training")
        ):
            self._watched[id(model)] = _inputs(args, kwargs)

    def _score(
        self,
        original: Method,
        how: Literal["evaluate", "predict", "call"],
        model: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        journal = self._journal
        inputs = _inputs(args, kwargs)
        stream = Tracker(journal.locator)
        try:
            with self._tapping(stream):
                result = original(model, *args, **kwargs)
        except Exception:
            with journal.observing(matters=False):
                journal.write(Rejected(site=journal.site(), shape=tuple(inputs.shape)))
            raise
        self._scorings += 1
        # A custom loop calls the model at every step, each time with other weights.
        if self._scorings <= _MOST_SCORINGS and not (how == "call" and self._custom_loop):
            with journal.observing(matters=how != "call"):
                use = self._exporter.use(model, self._tracker(inputs, stream))
                if use is None:
                    raise ValueError("the batches could not be watched")
                site = journal.site()
                journal.write(Scoring(site=site, how=how, model=journal.number(model), use=use))
                rows = self._trained_on.get(journal.number(model)) or self._trained_on.get(
                    use.weights
                )
                if rows and rows.dataset:
                    trained = Trained(model, rows, journal.locator)
                    journal.used_in.update(dict.fromkeys(site.functions, trained))
        return result


def _inputs(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return args[0] if args else kwargs.get("x", kwargs.get("inputs"))


def _numbers(history: dict[str, Any]) -> dict[str, tuple[float, ...]]:
    return {
        str(name)[:200]: tuple(map(float, values))
        for name, values in history.items()
        if all(np.ndim(value) == 0 and np.isreal(value) for value in values)
    }


def _loss(model: Any) -> tuple[str, bool]:
    """The loss's name, in lower case without underscores, and whether it expects logits."""
    loss = keras.tree.flatten(model.loss)[0]
    if str(loss).lower() in ("ce", "crossentropy"):  # Keras has picked one that fits the labels
        loss = model._compile_loss._flat_losses[0].loss.fn
    elif isinstance(loss, str):
        loss = keras.losses.get(loss)
    if not getattr(loss, "__module__", "").startswith("keras."):
        return "custom", False
    name = getattr(loss, "__name__", type(loss).__name__)
    settings = loss.get_config() if isinstance(loss, keras.losses.Loss) else {}
    return name.replace("_", "").lower(), bool(settings.get("from_logits"))
