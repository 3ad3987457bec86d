"""LightGBM's own interface. Its scikit-learn classes are recorded as any other estimator is."""

import inspect
import time
from collections.abc import Callable
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

import lightgbm

from lessongrader.evidence.records import CrossValidation, Model, OutputKind, Snapshot
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.estimators import Estimators, track
from lessongrader.kernel.provenance.tracker import as_matrix
from lessongrader.kernel.recorder.journal import Journal

_CLASSIFYING = ("binary", "multiclass", "softmax", "ova", "cross_entropy", "xentropy")


def install(journal: Journal) -> None:
    estimators, train, cv = Estimators(journal, _export), lightgbm.train, lightgbm.cv
    held: WeakKeyDictionary[Any, tuple[Any, Any]] = WeakKeyDictionary()

    def contents(train_set: Any) -> tuple[Any, Any]:
        """Its first use frees them."""
        if train_set.data is not None:
            held[train_set] = train_set.data, train_set.label
        return held.get(train_set, (None, None))

    @wraps(cv)
    def cross_validated(*args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(cv).bind(*args, **kwargs).arguments
        x, _ = contents(given["train_set"])
        with journal.inside():
            result = cv(**given | {"return_cvbooster": True})
        folds = result["cvbooster"] if given.get("return_cvbooster") else result.pop("cvbooster")
        with journal.observing():
            tried = given["params"] | {"rounds": given.get("num_boost_round")}
            settings = {name: str(value)[:200] for name, value in tried.items()}
            if rows := track(journal, x).rows():
                site, count = journal.site(), len(folds.boosters)
                journal.write(
                    CrossValidation(site=site, rows=rows, settings=[settings], folds=count)
                )
        return result

    @wraps(train)
    def noted(params: Any, train_set: Any, *args: Any, **kwargs: Any) -> Any:
        (x, y), began = contents(train_set), time.monotonic()
        with journal.inside():
            booster = train(params, train_set, *args, **kwargs)
        with journal.observing():
            described = Model(framework="lightgbm", families=("Booster",), output=_output(booster))
            estimators.fitted(booster, described, x, y, began)
        return booster

    def predicted(result: Any, booster: Any, data: Any, *_: Any, **options: Any) -> None:
        if not any(options.get(name) for name in ("raw_score", "pred_leaf", "pred_contrib")):
            estimators.scored(booster, "predict", data, None, _output(booster), result)

    vars(lightgbm).update(train=noted, cv=cross_validated)
    journal.after(lightgbm.Booster, "predict", predicted, matters=False)


def _output(booster: Any) -> OutputKind:
    objective = str(booster.params.get("objective"))
    return "probabilities" if objective.startswith(_CLASSIFYING) else "values"


def _export(booster: Any) -> dict[str, Any]:
    return {"format": "lightgbm", "payload": booster.model_to_string().encode()}


def rebuild(snapshot: Snapshot) -> Callable[[Floats, OutputKind], Floats]:
    booster = lightgbm.Booster(model_str=snapshot.payload.decode())
    return lambda x, _: as_matrix(booster.predict(x))
