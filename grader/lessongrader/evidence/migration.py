"""Reads evidence that `inspect --save` stored in the first release, whose records had no version.

It had records for a Keras `fit` and for estimators, no labels, and no weights for each epoch.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import xxhash

from lessongrader.evidence.arrays import decode, encode
from lessongrader.evidence.collected import Evidence, task_key
from lessongrader.evidence.records import Use

Json = dict[str, Any]

_KEPT = ("site", "model", "train", "start", "end", "loss", "from_logits", "optimizer", "history")
_ALSO_KEPT = ("batch_size", "early_stopping", "finished", "seconds")


def parse(text: bytes) -> Evidence:
    """Raises ValueError if it is evidence of no release."""
    stored = json.loads(text)
    if not isinstance(stored, dict) or "records" not in stored:
        raise ValueError("it holds no records")
    if "version" not in stored:
        try:
            text = json.dumps(_Upgrade(stored).evidence()).encode()
        except (LookupError, TypeError) as error:
            raise ValueError("a record is incomplete") from error
    return Evidence.model_validate_json(text)


class _Upgrade:
    def __init__(self, stored: Json) -> None:
        self._stored = stored
        self._recomputed: Json = {}
        self._clocks = self._clocks_in_fit = 0
        self._fits: dict[int, str] = {}  # of estimators, by model

    def evidence(self) -> Json:
        records = [new for old in self._stored["records"] for new in self._records(old)]
        return self._stored | {"records": records, "recomputed": self._recomputed}

    def _records(self, old: Json) -> Iterator[Json]:
        match old["type"]:
            case "fit":
                yield self._training(old)
                if use := old["test_sample"]:
                    place = {"site": old["site"], "model": old["model"]}
                    yield {"type": "scoring", "how": "grader", "use": self._use(use), **place}
            case "scoring":
                yield old | {"use": self._use(old["use"])}
            case "estimator-fit" if old["role"] == "scaler":
                yield {"type": "scaler-fit", "site": old["site"], "rows": old["rows"]}
            case "estimator-fit":
                self._fits[old["model"]] = end = f"fit-{len(self._fits)}-{self._clocks}"
                yield {name: old[name] for name in ("site", "model", "seconds")} | {
                    "type": "training",
                    "how": "estimator",
                    "architecture": {"framework": "sklearn", "families": old["families"]},
                    "train": old["rows"],
                    "end": end,
                    "clocks": [self._clocks] * 2,
                }
            case "estimator-scoring":
                outputs = decode(old["outputs"])
                are_labels = outputs.shape[1] == 1 and (outputs == outputs.round()).all()
                use = {
                    "weights": self._fits.get(old["model"], ""),
                    "rows": old["rows"],
                    "output": "labels" if are_labels else "probabilities",
                    "claimed": old["outputs"],
                }
                place = {"site": old["site"], "model": old["model"]}
                yield {"type": "scoring", "how": "predict", "use": use, **place}
            case "clock":
                self._clocks += 1
                self._clocks_in_fit += old["in_call"]
                yield {name: old[name] for name in ("type", "site", "number")}
            case "decisions":
                yield old | {"predicted": encode(decode(old["predicted"]).astype(np.uint8))}
            case _:
                yield old

    def _training(self, old: Json) -> Json:
        clocks, self._clocks_in_fit = [self._clocks - self._clocks_in_fit, self._clocks], 0
        return {name: old[name] for name in (*_KEPT, *_ALSO_KEPT)} | {
            "type": "training",
            "how": "fit",
            "architecture": old["network"] | {"framework": "keras"},
            "validation": old["validation"] and self._use(old["validation"]),
            "epochs": max(0, old["epochs"] - old["initial_epoch"]),
            "states": _states(old["checkpoints"], old["history"].get("val_loss", [])),
            "clocks": clocks,
        }

    def _use(self, old: Json) -> Json:
        rows = {name: value for name, value in old["rows"].items() if name != "spread"}
        text = f"{old['snapshot']}{json.dumps(rows, separators=(',', ':'), ensure_ascii=False)}"
        recomputed = self._stored["recomputed"].get(xxhash.xxh3_128_hexdigest(text.encode()))
        outputs = decode(recomputed or old["claimed"] or np.zeros(0))
        are_probabilities = ((outputs >= 0) & (outputs <= 1.001)).all()
        new = old | {"output": "probabilities" if are_probabilities else "values"}
        if recomputed:
            self._recomputed[task_key(Use.model_validate_json(json.dumps(new)))] = recomputed
        return new


def _states(checkpoints: list[str], losses: list[float]) -> list[str]:
    """Checkpoints were saved in every epoch, or else in each that improved on the ones before."""
    if len(checkpoints) >= len(losses) or not checkpoints:
        return checkpoints
    states = [""] * len(losses)
    states[int(np.argmin(losses))] = checkpoints[-1]
    return states
