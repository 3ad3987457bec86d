"""Everything that is known of one run. It is what the cache stores and the judge reads."""

import json
from typing import Literal, TypeVar

import xxhash

from lessongrader.evidence.arrays import Array
from lessongrader.evidence.records import Event, Measured, Record, Scoring, Training, Use
from lessongrader.evidence.scaling import Scaling
from lessongrader.result.model import Output
from lessongrader.value import Value

Kind = TypeVar("Kind", bound=Event)

Cause = Literal[
    "cell-time", "run-time", "memory", "processes", "disk", "output", "evidence", "corrupt", "crash"
]


class Incident(Value):
    """Something that the grader saw happen to the run, from outside it."""

    cause: Cause
    step: int | None = None
    line: int = 1  # of the step: one in the top-level statement that was running
    detail: str = ""
    fatal: bool = False  # later steps did not run


class Evidence(Measured):
    version: Literal[2] = 2  # `migration` reads the one before
    records: tuple[Record, ...] = ()
    outputs: dict[int, tuple[Output, ...]] = {}  # by step
    incidents: tuple[Incident, ...] = ()
    recomputed: dict[str, Array] = {}  # the verifier's outputs, by `task_key`
    gpu: str = ""  # the model that it ran on, if any

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [record for record in self.records if isinstance(record, kind)]

    def uses(self) -> list[Use]:
        validations = [each.validation for each in self.of(Training) if each.validation]
        return validations + [scoring.use for scoring in self.of(Scoring)]


def task_key(use: Use, fresh: bool = False) -> str:
    """Equal for uses that the verifier would compute alike: on their own rows, or on fresh ones."""
    rows = use.rows.model_dump(mode="json", include={"dataset", "shape", "scaling"})
    # Defaults are left out, so that a field which is added later leaves stored keys as they are.
    fields, scaling = Scaling.model_fields, rows.pop("scaling") or {}
    scaling = {name: value for name, value in scaling.items() if value != fields[name].default}
    text = json.dumps([use.snapshot, use.output, rows, scaling], sort_keys=True)
    return xxhash.xxh3_128_hexdigest(text.encode() + (b"" if fresh else use.rows.ids.tobytes()))
