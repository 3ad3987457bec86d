"""The options, their checks, and grading one hand-in. The command line is built on this API."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import get_args

from lessongrader import bundled, defaults, user_cache
from lessongrader.course.catalog import Assignment, Course
from lessongrader.course.given_files import digest
from lessongrader.defaults import DeviceChoice
from lessongrader.errors import UsageError
from lessongrader.intake.handin import HandIn
from lessongrader.pipeline import (
    devices,
    folder,
    host,
    ownership,
)
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import Failed, Graded, Reply
from lessongrader.pipeline.pool import Pool
from lessongrader.pipeline.portable_pool import PortablePool
from lessongrader.pipeline.ungraded import ungraded
from lessongrader.result.model import Result, Status
from lessongrader.result.row import Row
from lessongrader.run.limits import Limits
from lessongrader.run.protocol import RunOptions
from lessongrader.sandbox import support

Location = str | PathLike[str]
Progress = Callable[[int, int], None]


@dataclass(frozen=True, kw_only=True)
class Options:
    time_limit: float = defaults.CELL_SECONDS  # seconds for one cell; twice that for the file
    memory_limit: int = defaults.MEMORY_MB
    cache: bool = True
    accelerate: bool = True
    confine: bool = True  # False runs student code with your own rights
    jobs: int | None = None  # by default, as many as cores and memory allow
    course: Location | None = None  # by default, the bundled one
    portable: bool = False  # ordinary kernels, as without Linux; needs `confine=False`
    user: int | None = None  # root may run student code as this user
    wall_clock: bool = False  # time limits also count the wait for a core
    device: DeviceChoice = "cpu"  # "auto" takes the GPUs if they pass a trial
    cluster: str | None = None  # a Dask scheduler's address; `jobs` then counts the judges here


class Grader:
    """Checks a call before anything is started, and makes its jobs."""

    def __init__(self, options: Options, *private: Path) -> None:
        self._limits = Limits.asked(options.time_limit, options.memory_limit, options.wall_clock)
        if options.jobs is not None and options.jobs < 1:
            raise UsageError("There must be at least one job.")
        if options.device not in get_args(DeviceChoice):
            raise UsageError(f"The device must be auto, cpu or gpu, not {options.device!r}.")
        if options.cluster is not None:
            if not options.cluster.strip():
                raise UsageError("The cluster's address is empty.")
            if not find_spec("distributed"):
                raise UsageError("A cluster needs Dask: install lessongrader[cluster].")
        elif options.confine and (obstacle := support.obstacle()):
            raise UsageError(
                f"Student code cannot be confined here: {obstacle}. "
                "To run it with your own rights all the same, pass --unconfined."
            )
        self._portable = options.portable or not host.CAN_FORK
        if self._portable and (options.cluster or options.device == "gpu"):
            raise UsageError("A GPU or a cluster needs forked kernels, and so Linux.")
        if self._portable and (options.confine or options.user is not None):
            raise UsageError("An ordinary kernel cannot be confined, or run as another user.")
        self.options = options
        self.course = Course(Path(options.course) if options.course else None)
        self._hidden = (bundled.ROOT, self.course.root, user_cache.folder(), *private)
        self._cache = user_cache.folder() / user_cache.RUNS if options.cache else None
        self._checked: set[Assignment] = set()

    def job(self, hand_in: HandIn, assignment: Assignment, out: Path, seed: int = 0) -> Job:
        options = self.options
        # The bundled course is tested as it ships, and unpacking its data would slow each start.
        if options.course and assignment not in self._checked:
            from lessongrader.pipeline import preflight  # imports NumPy

            preflight.check(self.course, assignment)
            self._checked.add(assignment)
        return Job(
            hand_in=hand_in,
            course=self.course.root,
            assignment=assignment.name,
            out=out.resolve(),
            options=RunOptions(
                limits=self._limits,
                seed=seed,
                datasets=assignment.datasets,
                files=sorted(map(digest, assignment.plain_files.values())),
                accelerate=options.accelerate,
                confine=options.confine,
                user=options.user,
                portable=self._portable,
            ),
            cache=self._cache,
            hidden=tuple(path.resolve() for path in self._hidden),
        )

    def run(
        self, jobs: Sequence[Job], progress: Progress | None = None
    ) -> Iterator[tuple[Job, Row, Graded]]:
        """Every job gets a row and a written result, if only to say that the grader failed."""
        with self.pool() as pool:
            if progress:
                progress(0, len(jobs))
            for done, (job, reply) in enumerate(pool.grade_all(jobs), 1):
                graded = self._settled(job, reply)
                yield job, graded.row, graded
                if progress:
                    progress(done, len(jobs))

    @contextmanager
    def one_by_one(self, shared: Sequence[str] | None) -> Iterator[Callable[[Job], Result]]:
        """Grades jobs one at a time, as they come, with a single start of the libraries.

        Where more than one is expected, `shared` names their data sets.
        """

        def grade_one(job: Job) -> Result:
            folder.require_free(job.out)
            with folder.locked(job.out):
                self._settled(job, pool.grade(job))
                return folder.read_result(job.out)

        with self.pool() as pool:
            if shared is not None:
                pool.expect_many(shared)
            yield grade_one

    @contextmanager
    def pool(self) -> Iterator[Pool]:
        options, datasets = self.options, self.course.datasets
        if self._portable:
            with PortablePool(datasets, options.jobs) as portable:
                yield portable
        elif options.cluster:
            from lessongrader.pipeline.cluster.client import ClusterPool, connected

            with connected(options.cluster) as client:
                remote = partial(ClusterPool, client, datasets, options.jobs, options.confine)
                with devices.settled(options.device, remote) as pool:
                    yield pool
        else:
            local = partial(
                devices.local_pool,
                datasets,
                options.jobs,
                options.confine,
                is_pytorch=self.course.is_pytorch,
            )
            with devices.settled(options.device, local) as pool:
                yield pool
        user_cache.prune()

    def _settled(self, job: Job, reply: Reply) -> Graded:
        """Where the worker failed, writes the result that says so."""
        if isinstance(reply, Graded):
            return reply
        assert isinstance(reply, Failed)
        assignment = self.course.assignment(job.assignment)
        message = f"The grader failed, through no fault of this file: {reply.cause}"
        result = ungraded(job.hand_in.id, assignment, Status.GRADER_ERROR, message, 0)
        folder.write_result(job.out, result)
        return Graded(row=Row.of(result))


def grade(path: Location, assignment: str, out: Location, options: Options | None = None) -> Result:
    """Grades a notebook, script, folder or zip. Writes `result.json` and `report.html` in `out`."""
    path, out = Path(path), Path(out)
    grader = Grader(options or Options(), path, out)
    hand_in = HandIn.of(path, folder.written(out, folder.OF_ONE))
    job = grader.job(hand_in, grader.course.assignment(assignment), out)
    if (out / folder.ROLL).is_file() and ownership.is_ours(out / folder.ROLL):
        raise UsageError(
            f"{out} holds a class. Add a student with `batch`, or choose another --out."
        )
    folder.require_free(out)
    with folder.locked(out):
        list(grader.run([job]))
        return folder.read_result(out)
