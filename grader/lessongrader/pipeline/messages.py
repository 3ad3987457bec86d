"""What the pool asks of a worker, and what it gets back. Any request may get `Failed`."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from lessongrader.pipeline.job import Job
from lessongrader.result.row import Row
from lessongrader.run.protocol import GpuShare
from lessongrader.value import Value

MANY = "*"  # among the names of the data sets to load: more than one job will come


class Exchange(Value):
    """A folder through which a run goes to another process, and its outcome comes back."""

    folder: Path

    @property
    def order(self) -> Path:
        return self.folder / "order.json"

    @property
    def outcome(self) -> Path:
        return self.folder / "outcome.json"


class Remote(Exchange):
    """A cluster does the running."""

    platform: str  # the workers', for the cache's key


class Grade(Value):
    """Gets `Graded`; `Done` if the job only records; `RunNeeded` while the cluster owes a run."""

    kind: Literal["grade"] = "grade"
    job: Job
    gpu: GpuShare | None = None
    remote: Remote | None = None


class Estimate(Value):
    """Gets `Estimates`."""

    kind: Literal["estimate"] = "estimate"
    jobs: tuple[Job, ...]


class Execute(Value):
    """Runs the exchange's order and writes its outcome. Gets `Done`."""

    kind: Literal["execute"] = "execute"
    exchange: Exchange
    gpu: GpuShare | None = None


class Graded(Value):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")

    kind: Literal["graded"] = "graded"
    row: Row
    samples: dict[str, tuple[float, ...]] = {}  # for calibration: by band
    limits: dict[str, tuple[float, ...]] = {}
    curves: dict[str, tuple[float, ...]] = {}


class Guess(Value):
    cost: float = 0  # in no particular unit
    needs: tuple[str, ...] = ()


class Estimates(Value):
    kind: Literal["estimates"] = "estimates"
    guesses: tuple[Guess, ...]  # for each job


class RunNeeded(Value):
    """The order is in the exchange. Ask again once its outcome is in the file named."""

    kind: Literal["run-needed"] = "run-needed"
    outcome: Path


class Done(Value):
    kind: Literal["done"] = "done"


class Failed(Value):
    """A fault of the grader's, which another try may not meet."""

    kind: Literal["failed"] = "failed"
    cause: str


Request = Grade | Estimate | Execute
Reply = Graded | Estimates | RunNeeded | Done | Failed


@cache
def requests() -> TypeAdapter[Request]:
    return TypeAdapter(Annotated[Request, Field(discriminator="kind")])


@cache
def replies() -> TypeAdapter[Reply]:
    return TypeAdapter(Annotated[Reply, Field(discriminator="kind")])
