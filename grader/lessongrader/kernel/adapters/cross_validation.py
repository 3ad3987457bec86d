"""scikit-learn's cross-validation and searches. Each call is one record, not one for each fit."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

import numpy as np
from sklearn.base import clone

from lessongrader.evidence.records import CrossValidation, Rows
from lessongrader.kernel.recorder.journal import Journal

_INCIDENTAL = ("random_state", "seed", "n_jobs", "verbose", "memory", "probability", "cache_size")
_MOST_SETTINGS = 500
_MOST_FOLDS = 1000
# `cross_val_score` calls the first of these.
_FUNCTIONS = ("cross_validate", "cross_val_predict", "validation_curve")


def settings(model: Any) -> dict[str, str]:
    """Equal for a candidate of a search and for a model that is then built like it."""
    model = getattr(model, "best_estimator_", model)
    if steps := getattr(model, "steps", None):
        parts = [step for _, step in steps if hasattr(step, "get_params")]
        return {name: value for step in parts for name, value in settings(step).items()}
    kind = type(model).__name__
    given = {f"{kind}__{name}": _spelt(value) for name, value in model.get_params().items()}
    return {n[:200]: v[:200] for n, v in given.items() if not n.endswith(_INCIDENTAL)}


def _spelt(value: Any) -> str:
    """1, 1.0 and NumPy's are one value. An object's parameters are listed beside it."""
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_spelt, value))})"
    if isinstance(value, str | bool | None):
        return str(value)
    try:
        return f"{float(value):.6g}"
    except (TypeError, ValueError):
        return getattr(value, "__name__", type(value).__name__)


class CrossValidations:
    def __init__(self, journal: Journal, track: Callable[[Any], Rows | None]) -> None:
        self._journal, self._track = journal, track
        self._splits = 0

    def note(
        self,
        model: Any,
        x: Any,
        changes: Iterable[Mapping[str, Any]],
        folds: int,
        fit: str | None = None,
    ) -> None:
        """`changes` holds, for each candidate, the parameters in which it differs from `model`."""
        # A grid may hold models, which `set_params` would change.
        copies = (clone(dict(each), safe=False) for each in list(changes)[:_MOST_SETTINGS])
        each = [settings(clone(model).set_params(**copy)) for copy in copies]
        if rows := self._track(x):
            site = self._journal.site()
            record = CrossValidation(site=site, rows=rows, settings=each, folds=folds, fit=fit)
            self._journal.write(record)

    def note_own(self, model: Any, x: Any, fit: str | None) -> None:
        """For a fitted model that searches by itself, such as `LogisticRegressionCV`."""
        while steps := getattr(model, "steps", None):
            model = steps[-1][1]
        if hasattr(model, "Cs_"):
            changes = [{"Cs": [c], "l1_ratios": [r]} for c in model.Cs_ for r in model.l1_ratios_]
            self.note(model, x, changes, len(next(iter(model.scores_.values()))), fit)
        elif hasattr(model, "mse_path_") and hasattr(model, "alphas"):  # lasso and elastic net
            changes = [{"alphas": [alpha]} for alpha in np.ravel(model.alphas_)]
            self.note(model, x, changes, model.mse_path_.shape[-1], fit)
        elif hasattr(model, "alphas"):  # ridge, which by default leaves out each row in turn
            from sklearn.model_selection import LeaveOneOut, check_cv

            folds = check_cv(LeaveOneOut() if model.cv is None else model.cv).get_n_splits(x)
            changes = [{"alphas": [alpha]} for alpha in np.ravel(model.alphas)]
            self.note(model, x, changes, min(folds, _MOST_FOLDS), fit)

    def install(self, package: Any) -> None:
        module = sys.modules[f"{package.__name__}._validation"]
        for name in ("_fit_and_score", "_fit_and_predict"):
            setattr(module, name, self._counted(getattr(module, name)))
        for name in _FUNCTIONS:
            noted = self._noted(getattr(module, name))
            for owner in (module, package):
                setattr(owner, name, noted)

    def _counted(self, original: Callable[..., Any]) -> Callable[..., Any]:
        """Folds are counted as they run, since `cv` may be a generator."""

        @wraps(original)
        def counted(*args: Any, **kwargs: Any) -> Any:
            self._splits += 1
            return original(*args, **kwargs)

        return counted

    def _noted(self, original: Callable[..., Any]) -> Callable[..., Any]:
        journal, signature = self._journal, inspect.signature(original)

        @wraps(original)
        def noted(*args: Any, **kwargs: Any) -> Any:
            if journal.busy or journal.in_estimator:
                return original(*args, **kwargs)
            self._splits, journal.in_estimator = 0, True
            try:
                result = original(*args, **kwargs)
            finally:
                journal.in_estimator = False
            with journal.observing():
                given = signature.bind(*args, **kwargs).arguments
                model = given["estimator"]
                values = given.get("param_range", ())
                changes = [{given["param_name"]: value} for value in values] or [{}]
                self.note(model, given["X"], changes, self._splits // len(changes))
            return result

        return noted
