"""scikit-learn: models of any kind, also in a pipeline or a search; scalers; metrics."""

import importlib
import inspect
import json
import pydoc
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, wraps
from itertools import count
from typing import Any, Literal

import numpy as np
import wrapt
from sklearn.base import BaseEstimator, is_classifier, is_regressor

from lessongrader.evidence.records import (
    Decisions,
    Layer,
    Model,
    OutputKind,
    ScalerFit,
    Scoring,
    Snapshot,
    Training,
    Use,
)
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.cross_validation import CrossValidations, settings
from lessongrader.kernel.provenance.tracker import Tracker, as_arrays, as_matrix, searchable
from lessongrader.kernel.recorder.journal import Journal
from lessongrader.kernel.recorder.snapshots import Snapshots

_LIBRARIES = ("sklearn.", "lightgbm.")
_AFFINE = {"StandardScaler", "MinMaxScaler", "RobustScaler", "MaxAbsScaler"}
_NONLINEAR = {"PowerTransformer", "QuantileTransformer", "PCA"}
_CONTAINERS = {"collections.OrderedDict", "collections.defaultdict", "numpy.dtype"}
_MOST_EXPORTS = 60  # for one line, so that a loop over folds leaves room for the final model
_STAMP = "_lessongrader_fit"
_FITTING = ("fit", "partial_fit", "fit_transform")
_SCORING = ("predict", "predict_proba", "decision_function", "score")


class Estimators:
    """Writes the records of models that are fitted in one call."""

    def __init__(self, journal: Journal, export: Callable[[Any], dict[str, Any]]) -> None:
        self._journal, self._export = journal, export
        self._snapshots = Snapshots(journal)
        self._serial = count()
        self._fits: dict[int, str] = {}  # by a model's number; stands in for a fingerprint
        self._exported: dict[str, bool] = {}
        self._exports: Counter[tuple[int, int]] = Counter()

    def fitted(self, model: Any, described: Model, x: Any, y: Any, began: float) -> str:
        """Gives the name of this fit."""
        journal, seconds = self._journal, time.monotonic() - began
        number = journal.number(model)
        self._fits[number] = f"{number}-fit-{next(self._serial)}"
        if hasattr(model, "best_estimator_"):
            self._fits[journal.number(model.best_estimator_)] = self._fits[number]
        rows = (tracker := track(journal, x, y)).rows()
        record = Training(
            site=journal.site(),
            how="estimator",
            model=number,
            architecture=described,
            train=rows and tracker.with_sources(rows),
            end=self._fits[number],
            seconds=seconds,
            clocks=(journal.clocks, journal.clocks),
        )
        journal.write(record)
        return record.end

    def follow_copies(self, base: Any) -> None:
        """A model that is pickled and loaded, or copied, is still the one that was fitted."""
        journal, get_state, set_state = self._journal, base.__getstate__, base.__setstate__
        stamps: dict[str, str] = {}  # random, so that a file from another run names no fit

        def stamped(model: Any) -> Any:
            if journal.busy or not (fit := self._fits.get(journal.number(model))):
                return get_state(model)
            stamps[stamp := secrets.token_hex(8)] = fit
            return {**get_state(model), _STAMP: stamp}

        def recognised(model: Any, state: dict[str, Any]) -> None:
            if fit := stamps.get(state.pop(_STAMP, "")):
                self._fits[journal.number(model)] = fit
            set_state(model, state)

        base.__getstate__, base.__setstate__ = stamped, recognised

    def scored(
        self,
        model: Any,
        how: Literal["evaluate", "predict"],
        x: Any,
        y: Any,
        output: OutputKind,
        result: Any,
    ) -> None:
        journal, number = self._journal, self._journal.number(model)
        if not ((fit := self._fits.get(number)) and (rows := track(journal, x, y).rows())):
            return
        if journal.is_unlabelled(rows):
            return
        rows = self._snapshots.with_inputs(rows, lambda: _array(x))
        site = journal.site()
        line = site.running, (site.callers or (site.line,))[-1]
        if rows.scaling and fit not in self._exported and self._exports[line] < _MOST_EXPORTS:
            self._exports[line] += 1
            self._exported[fit] = False
            with suppress(Exception):  # it may hold anything of the student's own
                self._exported[fit] = self._snapshots.write(fit, **self._export(model))
        use = Use(
            weights=fit,
            snapshot=fit if self._exported.get(fit) else None,
            rows=rows,
            output=output,
            claimed=as_matrix(np.asarray(result)),
        )
        journal.write(Scoring(site=site, how=how, model=number, use=use))


def track(journal: Journal, x: Any, y: Any = None) -> Tracker:
    return Tracker(journal.locator, _array(x), y)


def _array(x: Any) -> Any:
    """A list is a list of rows here, not of a model's several inputs."""
    if isinstance(x, list | tuple):
        return np.array(x, object if isinstance(x[0], str) else None)
    return as_arrays(x)


def _chosen(model: Any) -> Any:
    """A search's grid may replace the model, so only its winner tells what it is."""
    return getattr(model, "best_estimator_", model)


def _numbered(model: Any, labels: Any) -> Any:
    """A classifier's labels, which may be words, as positions among its classes."""
    if labels is None or not is_classifier(_chosen(model)):
        return labels
    return np.searchsorted(model.classes_, np.ravel(labels))


def _output(model: Any, method: str) -> OutputKind:
    if method == "predict_proba":
        return "probabilities"
    return "labels" if is_classifier(_chosen(model)) and method != "decision_function" else "values"


def _describe(model: Any) -> Model:
    """A pipeline or a search is of the family of the model at its end, and then of its own."""
    nested, steps = [model], []
    while True:
        if hasattr(last := nested[-1], "best_estimator_"):
            nested.append(last.best_estimator_)
        elif hasattr(last, "steps"):
            steps += [step for _, step in last.steps[:-1]]
            nested.append(last.steps[-1][1])
        else:
            break
    families = (kind.__name__ for each in reversed(nested) for kind in type(each).__mro__)
    return Model(
        framework=type(last).__module__.partition(".")[0],
        families=tuple(dict.fromkeys(families)),
        layers=[Layer(kind=type(step).__name__) for step in (*steps, last)],
        output=_output(model, "predict"),
        settings=settings(model),
    )


class _Hooks:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._estimators = Estimators(journal, _export)
        self._estimators.follow_copies(BaseEstimator)
        self.cross_validations = CrossValidations(journal, lambda x: track(journal, x).rows())
        self._watched: set[type] = set()
        self._prediction: Any = None  # the latest, which `score` does not return

    def watch(self, estimator: type) -> None:
        """Its methods may come from any of its bases."""
        for owner in set(estimator.__mro__) - self._watched:
            self._watched.add(owner)
            for name in (*_FITTING, *_SCORING, "transform"):
                method = vars(owner).get(name) if owner.__module__.startswith(_LIBRARIES) else None
                if inspect.isfunction(method):
                    setattr(owner, name, self._noted(name, method))
                elif method and hasattr(method, "fn"):  # made by `available_if`
                    method.fn = self._noted(name, method.fn)

    def _noted(self, name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        journal = self._journal

        @wraps(original)
        def noted(model: Any, *args: Any, **kwargs: Any) -> Any:
            # Not `journal.inside`: a Keras model in a pipeline must still be seen.
            is_inner, began = journal.busy or journal.in_estimator, time.monotonic()
            before, journal.in_estimator = journal.in_estimator, True
            try:
                result = original(model, *args, **kwargs)
            finally:
                journal.in_estimator = before
            if name == "predict":
                self._prediction = result
            if not is_inner:
                with journal.observing(matters=name == "fit" and hasattr(type(model), "predict")):
                    x, y = (*args, *(kwargs.get(key) for key in ("X", "y")[len(args) :]))[:2]
                    self._note(name, model, x, y, result, began)
            return result

        return noted

    def _note(self, name: str, model: Any, x: Any, y: Any, result: Any, began: float) -> None:
        is_search = hasattr(model, "param_grid") or hasattr(model, "param_distributions")
        if not (is_search or is_classifier(model) or is_regressor(model)):
            self._note_transformer(name, model, x, result)
        elif name in _FITTING:
            fit = None
            if not is_search or model.refit:
                fit = self._estimators.fitted(
                    model, _describe(model), x, _numbered(model, y), began
                )
            if is_search:
                tried = model.cv_results_["params"]
                self.cross_validations.note(model.estimator, x, tried, model.n_splits_, fit)
            else:
                self.cross_validations.note_own(model, x, fit)
        elif name in _SCORING:
            output, is_score = _output(model, name), name == "score"
            result = self._prediction if is_score else result
            result = _numbered(model, result) if output == "labels" else result
            how: Literal["evaluate", "predict"] = "evaluate" if is_score else "predict"
            self._estimators.scored(model, how, x, _numbered(model, y), output, result)

    def _note_transformer(self, name: str, model: Any, x: Any, result: Any) -> None:
        journal = self._journal
        kinds = {type(step).__name__ for step in _transformers(model)}
        if (
            name in _FITTING
            and kinds & (_AFFINE | _NONLINEAR)
            and (rows := track(journal, x).rows())
        ):
            journal.write(ScalerFit(site=journal.site(), kinds=sorted(kinds), rows=rows))
        if name.endswith("transform") and not kinds <= _AFFINE:
            made, source = (searchable(journal.locator, _array(each))[0] for each in (result, x))
            journal.locator.derive(made, source)


def _transformers(model: Any) -> Iterator[Any]:
    if steps := getattr(model, "steps", None) or getattr(model, "transformers", None):
        for step in steps:
            yield from _transformers(step[1])
    elif not isinstance(model, str):  # "drop" or "passthrough"
        yield model


def _descendants(base: type[Any]) -> Iterator[type[Any]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


def install(journal: Journal) -> None:
    hooks = _Hooks(journal)
    for estimator in set(_descendants(BaseEstimator)):
        hooks.watch(estimator)
    inherited = inspect.getattr_static(BaseEstimator, "__init_subclass__").__func__

    def init_subclass(estimator: type, /, **options: Any) -> None:
        inherited(estimator, **options)
        hooks.watch(estimator)

    BaseEstimator.__init_subclass__ = classmethod(init_subclass)
    wrapt.register_post_import_hook(hooks.cross_validations.install, "sklearn.model_selection")
    wrapt.register_post_import_hook(
        partial(_watch_metrics, journal), "sklearn.metrics._classification"
    )


def _watch_metrics(journal: Journal, metrics: Any) -> None:
    def compared(_: Any, truth: Any, predicted: Any, *__: Any, **___: Any) -> None:
        both = np.array([np.ravel(truth), np.ravel(predicted)])
        if not journal.in_estimator and np.isin(both, np.arange(256)).all():
            truth, predicted = both.astype(np.uint8)
            journal.write(Decisions(site=journal.site(), predicted=predicted, truth=truth))

    journal.after(metrics, "_check_targets", compared, matters=False)  # every metric calls it


def _export(model: Any) -> dict[str, Any]:
    model = _chosen(model)
    columns = [str(name) for name in getattr(model, "feature_names_in_", ())]
    payload = importlib.import_module("skops.io").dumps(model)
    return {"format": "skops", "config": json.dumps(columns), "payload": payload}


def rebuild(snapshot: Snapshot) -> Callable[[Floats, OutputKind], Floats]:
    """skops builds only the types that it is told to trust, and unpickles nothing."""
    skops = importlib.import_module("skops.io")
    named = skops.get_untrusted_types(data=snapshot.payload)
    model = skops.loads(snapshot.payload, trusted=list(filter(_is_trusted, named)))
    columns = json.loads(snapshot.config)

    def run(x: Any, output: OutputKind) -> Floats:
        if columns:
            x = importlib.import_module("pandas").DataFrame(x, columns=columns).infer_objects()
        if output == "labels":
            return as_matrix(_numbered(model, model.predict(x)))
        if output == "probabilities":
            return as_matrix(model.predict_proba(x))
        return as_matrix(model.decision_function(x) if is_classifier(model) else model.predict(x))

    return run


def _is_trusted(name: str) -> bool:
    """The libraries' own classes and scoring functions; not what their modules merely import."""
    if not name.startswith((*_LIBRARIES, "numpy.random.")):
        return name in _CONTAINERS
    found = pydoc.locate(name)
    is_own = getattr(found, "__module__", None) == name.rpartition(".")[0]
    return is_own and (inspect.isclass(found) or name.startswith("sklearn.feature_selection."))
