"""Records scikit-learn's and LightGBM's classifiers, scalers and F1 scores."""

import inspect
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn import decomposition, preprocessing
from sklearn.base import ClassifierMixin
from sklearn.metrics import _classification

from lessongrader.evidence.records import Decisions, EstimatorFit, EstimatorScoring
from lessongrader.kernel.provenance.tracker import Tracker, as_matrix
from lessongrader.kernel.recorder.journal import Journal

_LINEAR = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.MaxAbsScaler,
)
_WILD = (preprocessing.PowerTransformer, preprocessing.QuantileTransformer, decomposition.PCA)


def _descendants(base: type[Any]) -> Iterator[type[Any]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


def _first(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return np.asarray(args[0] if args else kwargs.get("X", kwargs.get("data")), np.float32)


def install(journal: Journal) -> None:
    def fitted(
        role: Literal["classifier", "scaler"], _: Any, model: Any, *args: Any, **kwargs: Any
    ) -> None:
        seconds = time.monotonic() - journal.call_began
        if rows := Tracker(journal.locator, _first(args, kwargs)).rows():
            record = EstimatorFit(
                site=journal.site(),
                role=role,
                model=journal.number(model),
                families=tuple(family.__name__ for family in type(model).__mro__),
                rows=rows,
                seconds=seconds,
            )
            journal.write(record)

    def predicted(result: Any, model: Any, *args: Any, **kwargs: Any) -> None:
        if rows := Tracker(journal.locator, _first(args, kwargs)).rows():
            site, number = journal.site(), journal.number(model)
            outputs = as_matrix(np.asarray(result))
            journal.write(EstimatorScoring(site=site, model=number, rows=rows, outputs=outputs))

    def transformed(result: Any, _: Any, *args: Any, **kwargs: Any) -> None:
        journal.locator.derive(as_matrix(np.asarray(result)), _first(args, kwargs))

    def fitted_and_transformed(*args: Any, **kwargs: Any) -> None:
        fitted("scaler", *args, **kwargs)
        transformed(*args, **kwargs)

    def compared(_: Any, *args: Any, **kwargs: Any) -> None:
        decided = np.ravel(args[1] if len(args) > 1 else kwargs["y_pred"])
        if np.isin(decided, (0, 1)).all():
            journal.write(Decisions(site=journal.site(), predicted=decided.astype(bool)))

    notes: dict[str, Any] = {
        "fit": partial(fitted, "classifier"),
        "predict": predicted,
        "predict_proba": predicted,
    }
    for classifier in set(_descendants(ClassifierMixin)):
        for name, note in notes.items():
            # A search or a wrapper is seen through the models inside it.
            wraps_others = "MetaEstimatorMixin" in (base.__name__ for base in classifier.__bases__)
            if inspect.isfunction(vars(classifier).get(name)) and not wraps_others:
                journal.after(classifier, name, note, matters=False)
    _watch_boosting(journal, fitted, predicted)
    for scaler in (*_LINEAR, *_WILD):
        journal.after(scaler, "fit", partial(fitted, "scaler"), matters=False)
    for wild in (*_WILD, preprocessing.Normalizer):
        journal.after(wild, "transform", transformed, matters=False)
    for wild in _WILD:
        journal.after(wild, "fit_transform", fitted_and_transformed, matters=False)
    journal.after(_classification, "precision_recall_fscore_support", compared, matters=False)


def _watch_boosting(journal: Journal, fitted: Any, predicted: Any) -> None:
    """Boosters whose methods the walk over classifiers does not reach."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    journal.after(HistGradientBoostingClassifier, "fit", partial(fitted, "classifier"))
    lightgbm = sys.modules.get("lightgbm")
    if lightgbm is None:
        return
    train = lightgbm.train

    def native(params: Any, train_set: Any, *args: Any, **kwargs: Any) -> Any:
        data, journal.call_began = train_set.data, time.monotonic()  # training frees the data
        with journal.inside():
            booster = train(params, train_set, *args, **kwargs)
        with journal.observing():
            fitted("classifier", None, booster, data)
        return booster

    vars(lightgbm)["train"] = native
    journal.after(lightgbm.Booster, "predict", predicted)
