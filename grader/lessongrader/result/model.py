"""What `result.json` holds."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime, ConfigDict, Field

from lessongrader.defaults import Device
from lessongrader.result.attention import Attention
from lessongrader.result.charts import Chart
from lessongrader.result.numbered import part_of
from lessongrader.value import Value

SHORT_PROSE = 40  # bytes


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

    file: str = ""  # a helper module, or one of several programs; otherwise the result's `file`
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
    follows: str | None = None  # the id of the check that reports why this one lost points
    error: int | None = None  # the index in the result's `errors` of what cost its points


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


class FirstFix(Located):
    """What the report opens with. Its `file` is given whenever it has a place."""

    title: str
    message: str
    fix: str
    points: float  # that it would win back at most, with those of the checks that it blocks


class Prose(Located):
    text: str
    kind: Literal["markdown", "comment"]

    @property
    def is_short(self) -> bool:
        """As a heading or a label of code is, and now and then an answer."""
        return len(self.text.encode()) < SHORT_PROSE


class Answer(Value):
    """A written answer, awaiting its mark."""

    question: str
    max_points: float
    rubric: tuple[str, ...]
    passages: tuple[Prose, ...]  # the student's prose in which the answer should be
    parts: tuple["Answer", ...] = ()  # one for each question, if there are several; no rubrics
    plots: tuple[int, ...] | None = None  # which of the cells' images, from 0; None: any

    @property
    def full_passages(self) -> list[Prose]:
        """Shown first, so that headings and labels of code do not push the answer out of sight."""
        return [each for each in self.passages if not each.is_short] or list(self.passages)

    @property
    def short_passages(self) -> list[Prose]:
        """The others."""
        short = [each for each in self.passages if each.is_short]
        return short if len(short) < len(self.passages) else []


class ExerciseResult(Value):
    name: str
    title: str
    score: float
    max_score: float
    answer: Answer
    figures: dict[str, float] = {}  # what was measured, by label, to read the answer against
    charts: tuple[Chart, ...] = ()

    @property
    def answers(self) -> dict[str, Answer]:
        """Each that gets a mark, by the name under which the mark is filed."""
        parts = {f"{self.name}.{n}": part for n, part in enumerate(self.answer.parts, 1)}
        return parts or {self.name: self.answer}

    def rubric_of(self, name: str) -> list[str]:
        """For one of `answers`."""
        return [own for item in self.answer.rubric if (own := part_of(item, name))]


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
    file: str = ""  # as in `Located`
    saved_order: int | None = None  # the `In [n]` with which the notebook was saved
    images: dict[str, bytes] = {}  # pasted into it, by the address that its text gives them


class Code(Value):
    """The student's code beyond the starter, less comments and spacing."""

    digest: str = ""
    lines: int = 0


class Mark(Value):
    """The instructor's points for a written answer, or in place of a check's."""

    points: float = Field(ge=0)
    comment: str = ""  # for the student; of an override, the reason
    basis: str  # a digest of what it was given to
    given: AwareDatetime
    # Kept in `marks.json`, and left empty in a result:
    marker: str = ""
    answer: str = ""  # the text that was marked
    file: str = ""  # a digest of the file that held it
    images: str = ""  # a digest of those pasted into it


class Adjustment(Value):
    """A change to the whole grade."""

    kind: Literal["late", "instructor"]
    points: float  # below 0 if it takes away
    reason: str  # for the student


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
    first_fix: FirstFix | None = None
    notes: tuple[str, ...] = ()
    attention: tuple[Attention, ...] = ()
    file: str = ""
    file_kind: Literal["notebook", "script"] | None = None
    cells: tuple[ShownCell, ...] = ()
    versions: dict[str, str] = {}
    device: Device | None = None  # None if nothing was run
    gpu: str = ""  # its model
    seconds: dict[str, float] = {}  # by stage
    peak_memory_mb: int = 0  # private to the run
    from_cache: bool = False
    code: Code = Field(default_factory=Code)
    marks: dict[str, Mark] = {}  # those that count: see `marking` for their names
    outdated_marks: tuple[str, ...] = ()  # given to what has since changed, or above its maximum
    adjustments: tuple[Adjustment, ...] = ()

    @property
    def prose(self) -> tuple[Prose, ...]:
        """The passages of all the answers, each once, in the order of the file."""
        passages = dict.fromkeys(p for each in self.exercises for p in each.answer.passages)
        return tuple(sorted(passages, key=lambda each: (each.file, each.cell or 0, each.line or 0)))

    def prose_besides(self, answer: Answer) -> Answer:
        own = set(answer.passages)
        return answer.model_copy(update={"passages": tuple(p for p in self.prose if p not in own)})

    def images_of(self, answer: Answer) -> tuple[list[bytes], list[bytes]]:
        """Those that its exercise drew, and the others."""
        drawn = [each.png for cell in self.cells for each in cell.outputs if each.kind == "image"]
        own = range(len(drawn)) if answer.plots is None else set(answer.plots)
        others = [png for index, png in enumerate(drawn) if index not in own]
        return [png for index, png in enumerate(drawn) if index in own], others

    @property
    def written_points(self) -> float:
        names = {name for each in self.exercises for name in (each.name, *each.answers)}
        return round(sum(mark.points for name, mark in self.marks.items() if name in names), 6)

    @property
    def max_written_points(self) -> float:
        return sum(each.answer.max_points for each in self.exercises)

    @property
    def override_points(self) -> float:
        """What the overrides add to `score`; below 0 if they take away."""
        changes = (self.marks[c.id].points - c.points for c in self.checks if c.id in self.marks)
        return round(sum(changes), 6)

    @property
    def adjustment_points(self) -> float:
        return round(sum(each.points for each in self.adjustments), 6)

    @property
    def max_total(self) -> float:
        return self.max_score + self.max_written_points

    @property
    def total(self) -> float | None:
        """The final grade. None while anything awaits the instructor."""
        awaited = self.pending_points or self.undecided_points or self.outdated_marks
        if self.score is None or awaited:
            return None
        earned = self.score + self.override_points + self.written_points
        return round(min(max(earned + self.adjustment_points, 0.0), self.max_total), 6)
