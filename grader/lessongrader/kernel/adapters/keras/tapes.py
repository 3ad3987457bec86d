"""Records loops written with `tf.GradientTape`, eager or under `tf.function`.

A step is a model's forward pass under a tape, followed by a gradient for that model's variables.
While a function is traced there are no values yet, so an op is added to its graph that hands them
over on each run.
"""

import weakref
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from lessongrader.evidence.records import Unobserved
from lessongrader.kernel.adapters.keras import recipes
from lessongrader.kernel.adapters.keras.compat import (
    BaseOptimizer,
    GraphOrParentsInXlaContext,
    inner_ops,
)
from lessongrader.kernel.adapters.keras.streams import hand_over
from lessongrader.kernel.provenance.tracker import Tracker, as_arrays
from lessongrader.kernel.recorder.networks import Networks
from lessongrader.kernel.recorder.own_loops import Loops

Method = Callable[..., Any]

_CROSS_ENTROPIES = {
    "binary_crossentropy": "sigmoid_cross_entropy_with_logits",
    "categorical_crossentropy": "softmax_cross_entropy_with_logits",
    "sparse_categorical_crossentropy": "sparse_softmax_cross_entropy_with_logits",
}
_STEPS_OF_A_LOOP = 20  # gradients with no model, after which they are taken for a training


class _Compiled:
    """What is known of one `tf.function`."""

    def __init__(self) -> None:
        self.trains: list[Any] = []  # models
        # XLA runs no Python, so these are called afterwards with the function's own arguments.
        self.afterwards: list[Callable[[list[Any]], None]] = []


class Tapes:
    def __init__(self, networks: Networks, loops: Loops) -> None:
        self._networks, self._loops, self._journal = networks, loops, networks.journal
        self._depth = 0
        self._forwards: list[tuple[Any, Any]] = []  # models with their inputs, under the last tape
        self._loss: dict[str, Any] = {}
        self._targets: Any = None
        self._stepped: list[Any] = []  # the models of the last gradient
        self._variables: dict[int, set[int]] = {}
        self._gradients_without_model = 0
        self._functions: weakref.WeakKeyDictionary[Any, _Compiled] = weakref.WeakKeyDictionary()
        self._running: _Compiled | None = None
        self._scorings: list[tuple[Any, Any, Any]] = []  # of the running function

    @property
    def is_recording(self) -> bool:
        return self._depth > 0

    def install(self) -> None:
        tape, function = tf.GradientTape, type(tf.function(lambda: None))
        tape.__enter__ = self._before(tape.__enter__, self._enter)
        tape.__exit__ = self._before(tape.__exit__, self._exit)
        tape.gradient = self._before(tape.gradient, self._gradient)
        BaseOptimizer.apply = self._before(BaseOptimizer.apply, self._apply)
        keras.losses.Loss.__call__ = self._before(keras.losses.Loss.__call__, self._loss_object)
        for name, with_logits in _CROSS_ENTROPIES.items():
            plain = partial(self._cross_entropy, name.replace("_", ""))
            for ops in (inner_ops, keras.ops):
                setattr(ops, name, self._before(getattr(ops, name), plain))
            by_logits = partial(self._with_logits, name.replace("_", ""))
            setattr(tf.nn, with_logits, self._before(getattr(tf.nn, with_logits), by_logits))
        function.__call__ = self._compiled(function.__call__)

    def _before(self, original: Method, note: Callable[..., None]) -> Method:
        @wraps(original)
        def noted(*args: Any, **kwargs: Any) -> Any:
            if not self._journal.busy:
                with self._journal.observing():
                    note(*args, **kwargs)
            return original(*args, **kwargs)

        return noted

    def _enter(self, _: Any) -> None:
        if not self._depth:
            self._forwards, self._loss, self._targets = [], {}, None
        self._depth += 1

    def _exit(self, *_: Any) -> None:
        self._depth -= 1

    def forward(self, model: Any, x: Any, run: Callable[[], Any], training: bool) -> Any:
        """Runs a model under a tape, in training mode, or while a function is traced."""
        journal, is_eager = self._journal, tf.executing_eagerly()
        if self.is_recording and is_eager and model.built:
            with journal.observing():
                self._loops.begin(model)  # before batch normalisation updates its statistics
        with journal.inside():
            result = run()
        if self.is_recording:
            self._forwards.append((model, x))
        elif self._running and not (training or is_eager):
            with journal.observing():
                self._hand_over(lambda *made: self._scorings.append((model, *made)), x, result)
        return result

    def _loss_object(self, loss: Any, y_true: Any = None, *_: Any, **__: Any) -> None:
        if self.is_recording and not self._loss:
            self._targets = y_true
            if "crossentropy" not in (found := recipes.of_loss(loss))["loss"]:
                self._loss = {} if found["loss"] == "custom" else found

    def _cross_entropy(
        self, name: str, target: Any, output: Any, from_logits: bool = False, **_: Any
    ) -> None:
        if self.is_recording and not self._loss:  # the first call is the outermost
            self._loss, self._targets = {"loss": name, "from_logits": bool(from_logits)}, target

    def _with_logits(self, name: str, labels: Any = None, logits: Any = None, **_: Any) -> None:
        self._cross_entropy(name, labels, logits, from_logits=True)

    def _gradient(self, _: Any, target: Any, sources: Any, *__: Any, **___: Any) -> None:
        wanted = set(map(id, keras.tree.flatten(sources)))
        forwards = [each for each in self._forwards if wanted & self._variables_of(each[0])]
        if not self._is_one_model(forwards, keras.tree.flatten(sources)):
            forwards = []
        self._stepped = [model for model, _ in forwards]
        if not forwards and len(wanted) > 1:
            self._note_gradient_without_model()
        loss = target if tf.is_tensor(target) and target.shape.rank in (0, 1) else None
        for model, x in forwards:
            self._loops.recipe(model).update(self._loss)
            with tf.init_scope():
                self._loops.begin(model)
            if tf.executing_eagerly():
                self._step(model, as_arrays(x), self._targets, loss)
            elif self._running:
                self._running.trains.append(model)
                self._hand_over(partial(self._step, model), x, self._targets, loss)

    def _is_one_model(self, forwards: list[tuple[Any, Any]], sources: list[Any]) -> bool:
        """A model that is only a part of what is trained does not give the network's outputs."""
        if len({id(model) for model, _ in forwards}) != 1:
            return False
        own = self._variables_of(forwards[0][0])
        weights = (each for each in sources if isinstance(each, keras.Variable | tf.Variable))
        return all(id(w) in own or len(w.shape) < 2 for w in weights)

    def _step(self, model: Any, x: Any, targets: Any = None, loss: Any = None) -> None:
        self._loops.step(model, x, targets, None if loss is None else float(np.mean(loss)))

    def _variables_of(self, model: Any) -> set[int]:
        if (number := self._journal.number(model)) not in self._variables:
            own = model.weights
            self._variables[number] = {*map(id, own), *(id(each._value) for each in own)}
        return self._variables[number]

    def _note_gradient_without_model(self) -> None:
        before = self._gradients_without_model
        self._gradients_without_model += 1 if tf.executing_eagerly() else _STEPS_OF_A_LOOP
        if before < _STEPS_OF_A_LOOP <= self._gradients_without_model:
            self._journal.write(Unobserved(site=self._journal.site(), why="custom-loop"))

    def _apply(self, optimizer: Any, *_: Any, **__: Any) -> None:
        for model in self._stepped:
            recipe = self._loops.recipe(model)
            if recipe.get("optimizer_site", ...) is not self._journal.origin(optimizer):
                with tf.init_scope():
                    recipe.update(recipes.of_optimizer(optimizer, self._journal))
        self._stepped = []

    def _hand_over(self, receive: Callable[..., None], x: Any, *others: Any) -> None:
        """Has `receive` called with the values of these tensors whenever the function has them."""
        assert self._running
        if GraphOrParentsInXlaContext(tf.compat.v1.get_default_graph()):
            is_argument = tf.is_symbolic_tensor(x) and x.op.type == "Placeholder"
            self._running.afterwards.append(
                lambda given: receive(given[0] if is_argument else None)
            )
            return

        def received(values: list[Any]) -> None:
            if self._running:  # otherwise a probe runs the function
                with self._journal.observing():
                    receive(*values)

        hand_over(received, [x, *others])

    def _compiled(self, original: Method) -> Method:
        journal = self._journal

        @wraps(original)
        def call(function: Any, *args: Any, **kwargs: Any) -> Any:
            if journal.busy or self._running or not tf.executing_eagerly():
                return original(function, *args, **kwargs)
            self._running = known = self._functions.setdefault(function, _Compiled())
            try:
                with journal.observing():
                    for model in known.trains:
                        self._loops.begin(model)
                result = original(function, *args, **kwargs)
            finally:
                self._running = None
            if known.afterwards or self._scorings:
                with journal.observing():
                    self._note_results(known, keras.tree.flatten([args, kwargs]))
            return result

        return call

    def _note_results(self, function: _Compiled, arguments: list[Any]) -> None:
        for receive in function.afterwards[-1:]:
            receive([np.asarray(each) for each in arguments if getattr(each, "shape", ())])
        scorings, self._scorings = self._scorings, []
        for model, x, *result in scorings:
            if x is not None and not self._loops.is_last_batch(model, x):
                self._loops.close(model)
                tracker = Tracker(self._journal.locator, x)
                self._networks.scored(model, "call", tracker, *result)
