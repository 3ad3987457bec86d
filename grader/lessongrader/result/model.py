"""What `result.json` holds."""

from enum import StrEnum
from typing import Literal

from pydantic import ConfigDict, Field

from lessongrader.result.charts import Chart
from lessongrader.value import Value


class Status(StrEnum):
    GRADED = "graded"
    UNGRADABLE = "ungradable"  # the file is at fault
    GRADER_ERROR = "grader-error"  # we are


class Outcome(StrEnum):
    PASSED = "passed"
    PARTIAL = "partial"
    FAILED = "failed"
    BLOCKED = "blocked"  # needs a check that failed; the cause is told there
    UNDECIDED = "undecided"  # the evidence cannot decide: the points await the instructor
    ERROR = "error"  # a bug in the check


class Located(Value):
    """Points into the student's file, where it can. A script is cell 1."""

    cell: int | None = None
    line: int | None = None


class Measurement(Value):
    """One comparison that a check made. `low` and `high` bound what it accepts."""

    label: str
    measured: float | None  # None when it was not a finite number
    low: float | None = None
    high: float | None = None
    ok: bool


class CheckResult(Located):
    id: str
    exercise: str
    title: str
    outcome: Outcome
    points: float
    max_points: float
    message: str  # what was found
    why: str = ""  # why it matters
    hint: str = ""  # what to try, when points were lost
    measurements: tuple[Measurement, ...] = ()
    mistake: str | None = None  # the id of the mistake that cost the points
    unverified: bool = False  # rests on the run's own predictions, which were not recomputed
    hidden: bool = False  # tells its title, its outcome and its author's hint, and no more


class Mistake(Located):
    id: str
    title: str
    message: str  # the cause
    fix: str
    charged: bool = False  # False: advice, which cost nothing


class Problem(Located):
    """Something that went wrong in the run or the file."""

    kind: Literal["exception", "limit", "crash", "file", "evidence", "grader"]
    message: str
    hint: str = ""


class Prose(Located):
    text: str
    kind: Literal["markdown", "comment"]


class Answer(Value):
    """A written answer, awaiting its mark."""

    question: str
    max_points: float
    rubric: tuple[str, ...]
    passages: tuple[Prose, ...]  # the student's prose in which the answer should be


class ExerciseResult(Value):
    name: str
    title: str
    score: float
    max_score: float
    answer: Answer
    figures: dict[str, float] = {}  # what was measured, by label, to read the answer against
    charts: tuple[Chart, ...] = ()


class Output(Value):
    """What a cell showed. Text has no terminal escapes; HTML and SVG are never kept."""

    kind: Literal["text", "error", "image"]
    text: str = ""
    png: bytes = b""


class ShownCell(Value):
    number: int
    kind: Literal["code", "markdown"]
    source: str
    outputs: tuple[Output, ...] = ()


class Result(Value):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")
    status: Status
    student: str
    assignment: str
    title: str
    score: float | None  # automatic points; None unless graded
    max_score: float
    pending_points: float  # of written answers that await a mark
    undecided_points: float = 0  # of checks that await the instructor; not in `score`
    exercises: tuple[ExerciseResult, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    errors: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    file: str = ""
    file_kind: Literal["notebook", "script"] | None = None
    cells: tuple[ShownCell, ...] = ()
    versions: dict[str, str] = {}
    seconds: dict[str, float] = {}  # by stage
    peak_memory_mb: int = 0  # private to the run
    from_cache: bool = False
