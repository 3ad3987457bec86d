"""Follows images and texts through what Keras and `tf.data` do to them before a model."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial, wraps
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import wrapt

from lessongrader.kernel.adapters.keras.compat import BaseImagePreprocessingLayer
from lessongrader.kernel.recorder.journal import Journal

Method = Callable[..., Any]
# A map of these alone leaves rows that their values give away, and so runs at its full speed.
_PLAIN_OPS = frozenset(
    "Add AddV2 Cast Const Div ExpandDims Identity Mul OneHot Pack RealDiv Reshape Shape Squeeze "  # noqa: SIM905
    "Sub".split()
)
_FOLLOWED = "_lessongrader_followed"


def install(journal: Journal) -> None:
    def follow(made: Any, source: Any) -> None:
        with suppress(Exception):  # the rows are then untraced, which the judge allows for
            journal.locator.follow(made, source)

    tf.data.Dataset.map = _mapping(tf.data.Dataset.map, journal, follow)
    for layer in (BaseImagePreprocessingLayer, keras.layers.TextVectorization):
        _after(layer, "call", partial(_layer_called, follow))
    for module, watch in (("image", _watch_generators), ("text", _watch_tokenizers)):
        name = f"keras.src.legacy.preprocessing.{module}"
        wrapt.register_post_import_hook(partial(watch, follow), name)


def _after(owner: Any, name: str, note: Method) -> None:
    """Unlike `Journal.after`, also inside `fit` and on other threads, where batches are made."""
    original = getattr(owner, name)

    @wraps(original)
    def noted(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with suppress(Exception):
            note(result, *args, *kwargs.values())
        return result

    setattr(owner, name, noted)


def _texts(given: Any) -> Any:
    return np.array(given.numpy() if tf.is_tensor(given) else given, object).reshape(-1)


def _layer_called(follow: Method, made: Any, layer: Any, given: Any, *_: object) -> None:
    if not tf.executing_eagerly():
        return
    if isinstance(layer, keras.layers.TextVectorization):
        texts = _texts(given)
        is_ragged = isinstance(made, tf.RaggedTensor)
        follow(made.to_list() if is_ragged else np.asarray(made).reshape(len(texts), -1), texts)
    elif made is not given:
        follow(*(np.asarray(each).reshape(-1, *each.shape[-3:]) for each in (made, given)))


def _watch_generators(follow: Method, module: Any) -> None:
    def batch_made(batch: Any, iterator: Any, rows: Any) -> None:
        paths = getattr(iterator, "filepaths", None)
        source = np.array([paths[row] for row in rows], object) if paths else iterator.x[rows]
        follow(keras.tree.flatten(batch)[0], source)

    for owner in (module.BatchFromFilesMixin, module.NumpyArrayIterator):
        _after(owner, "_get_batches_of_transformed_samples", batch_made)


def _watch_tokenizers(follow: Method, module: Any) -> None:
    def tokenised(made: Any, _: object, texts: Any, *__: object) -> None:
        joined = [each if isinstance(each, str) else " ".join(each) for each in texts]
        follow(made, _texts(joined))

    for name in ("texts_to_sequences", "texts_to_matrix"):
        _after(module.Tokenizer, name, tokenised)
    _after(module, "hashing_trick", lambda made, text, *_: follow([made], _texts(text)))


def _upstream(dataset: Any) -> Iterator[Any]:
    """The data set, and those that its first component comes from."""
    while dataset is not None:
        yield dataset
        dataset = next(iter(dataset._inputs()), None)


def _is_batched(dataset: Any) -> bool:
    for step in _upstream(dataset):
        if "batch" in (kind := type(step).__name__.lower()):
            return "unbatch" not in kind
        if kind == "_flatmapdataset":  # of a generator
            shape = _inputs_of(step.element_spec).shape
            return bool(shape.rank) and shape[0] is None
    return False


def _inputs_of(element: Any) -> Any:
    """The part of an element that is for the model: the first, or a dict's largest."""
    if isinstance(element, Mapping):
        return max(element.values(), key=lambda p: (p.shape.rank or 0, p.dtype == tf.string))
    return _inputs_of(element[0]) if isinstance(element, tuple | list) else element


def _mapping(original: Method, journal: Journal, follow: Method) -> Method:
    """A map runs as a graph, so a step is added to it that reports what went in and came out."""
    autograph = tf.__internal__.autograph

    @wraps(original)
    def mapped(dataset: Any, map_func: Method, *args: Any, **kwargs: Any) -> Any:
        is_wanted = is_batched = is_followed = False
        with suppress(Exception):
            given, is_batched = _inputs_of(dataset.element_spec), _is_batched(dataset)
            is_image = given.shape.rank is None or given.shape.rank - is_batched >= 2
            is_followed = any(hasattr(step, _FOLLOWED) for step in _upstream(dataset))
            is_wanted = given.dtype == tf.string or is_image or is_followed
        if journal.busy or not is_wanted:
            return original(dataset, map_func, *args, **kwargs)
        context = autograph.control_status_ctx()

        def report(made: Any, source: Any) -> bool:
            # NumPy's own type for bytes would drop the zeros at the end of a file's content.
            pair = [
                np.array(each, object if isinstance(each, bytes) else None)
                for each in (made, source)
            ]
            follow(*(each if is_batched else each[None] for each in pair))
            return True

        @tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
        def reporting(*element: Any) -> Any:
            nonlocal is_followed
            graph = tf.compat.v1.get_default_graph()
            before, source = len(graph.get_operations()), _inputs_of(element)
            result = autograph.tf_convert(map_func, context)(*element)
            is_followed |= not {op.type for op in graph.get_operations()[before:]} <= _PLAIN_OPS
            with suppress(Exception):  # it made no tensor that a model could take
                made = _inputs_of(result)
                made = made.to_tensor() if isinstance(made, tf.RaggedTensor) else made
                if is_followed and made is not source:
                    tf.numpy_function(report, [made, source], tf.bool, stateful=True)
            return result

        result = original(dataset, reporting, *args, **kwargs)
        if is_followed:
            setattr(result, _FOLLOWED, True)
        return result

    return mapped
