"""LightGBM's own interface. Its scikit-learn classes are recorded as any other estimator is."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import lightgbm

from lessongrader.evidence.records import Model, OutputKind, Snapshot
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.estimators import Estimators
from lessongrader.kernel.provenance.tracker import as_matrix
from lessongrader.kernel.recorder.journal import Journal

_CLASSIFYING = ("binary", "multiclass", "softmax", "ova", "cross_entropy", "xentropy")


def install(journal: Journal) -> None:
    estimators, train = Estimators(journal, _export), lightgbm.train

    @wraps(train)
    def noted(params: Any, train_set: Any, *args: Any, **kwargs: Any) -> Any:
        x, y, began = train_set.data, train_set.label, time.monotonic()  # training frees them
        with journal.inside():
            booster = train(params, train_set, *args, **kwargs)
        with journal.observing():
            described = Model(framework="lightgbm", families=("Booster",), output=_output(booster))
            estimators.fitted(booster, described, x, y, began)
        return booster

    def predicted(result: Any, booster: Any, data: Any, *_: Any, **options: Any) -> None:
        if not any(options.get(name) for name in ("raw_score", "pred_leaf", "pred_contrib")):
            estimators.scored(booster, "predict", data, None, _output(booster), result)

    vars(lightgbm)["train"] = noted
    journal.after(lightgbm.Booster, "predict", predicted, matters=False)


def _output(booster: Any) -> OutputKind:
    objective = str(booster.params.get("objective"))
    return "probabilities" if objective.startswith(_CLASSIFYING) else "values"


def _export(booster: Any) -> dict[str, Any]:
    return {"format": "lightgbm", "payload": booster.model_to_string().encode()}


def rebuild(snapshot: Snapshot) -> Callable[[Floats, OutputKind], Floats]:
    booster = lightgbm.Booster(model_str=snapshot.payload.decode())
    return lambda x, _: as_matrix(booster.predict(x))
