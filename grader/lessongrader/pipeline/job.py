"""What the pool asks of a worker, and what it gets back."""

from pathlib import Path

from pydantic import ConfigDict

from lessongrader.intake.handin import HandIn
from lessongrader.result.row import Row
from lessongrader.run.protocol import GpuShare, RunOptions
from lessongrader.value import Value

ERRAND = "errand.json"


def answer_file(folder: Path, number: int = 0) -> Path:
    return folder / f"answer-{number}.json"


class Job(Value):
    hand_in: HandIn
    course: Path
    assignment: str
    out: Path  # where result.json and report.html go
    options: RunOptions = RunOptions()
    cache: Path | None = None
    hidden: tuple[Path, ...] = ()  # unreadable even if they lie inside Python's own folders
    calibrating: bool = False
    evidence_only: bool = False  # write evidence.json, and judge nothing


class Remote(Value):
    """A cluster does the running."""

    folder: Path  # where errands and their answers are exchanged
    platform: str  # the workers', for the cache's key


class Request(Value):
    """Grade one job; or, given several, say how long each is likely to take; or run an errand."""

    jobs: tuple[Job, ...] = ()
    estimate: bool = False
    errand: Path | None = None  # its folder
    gpu: GpuShare | None = None
    remote: Remote | None = None


class Reply(Value):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")

    row: Row | None = None
    failure: str = ""  # a fault of the grader's that another try may not meet
    unanswered: bool = False  # an errand awaits the cluster
    estimates: tuple[float, ...] = ()
    samples: dict[str, tuple[float, ...]] = {}  # for calibration: by band
    curves: dict[str, tuple[float, ...]] = {}
