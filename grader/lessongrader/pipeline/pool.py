"""The two fork servers, and the threads that keep them busy."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Self

from lessongrader.course.catalog import Course
from lessongrader.course.settings import DataSpec
from lessongrader.defaults import Device
from lessongrader.errors import LessongraderError
from lessongrader.pipeline import host
from lessongrader.pipeline.folder import RESULT
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import (
    Estimate,
    Estimates,
    Exchange,
    Execute,
    Failed,
    Grade,
    Reply,
    Request,
    replies,
)
from lessongrader.run.forkserver import Child, ForkServer, ServerLostError
from lessongrader.run.needs import needs
from lessongrader.run.protocol import GpuShare, Setup
from lessongrader.run.scratch import scratch_folder

_TRIES = 3
_WORTH_ORDERING = 20  # jobs for each worker; beyond that the last job's length hardly matters


class Pool:
    def __init__(
        self,
        datasets: Mapping[str, DataSpec],
        workers: int | None = None,
        shares: Sequence[GpuShare] = (),
    ) -> None:
        self._datasets = dict(datasets)
        self._shared: tuple[str, ...] = ()  # the data sets that the workers' server loads for all
        self._size = len(shares) or workers or host.default_jobs()
        self.device: Device = "gpu" if shares else "cpu"
        self._shares: SimpleQueue[GpuShare] = SimpleQueue()
        for share in shares:
            self._shares.put(share)
        self._closing = threading.Event()
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            scratch = self._scratch = stack.enter_context(scratch_folder())
            self._threads = stack.enter_context(ThreadPoolExecutor(self._size))
            self._log = scratch / "grader.log"
            setup = Setup(datasets=self._datasets, scratch=scratch).model_dump_json()
            self._parent = ForkServer(
                "lessongrader.kernel", setup, host.kernel_environment(scratch), self._log
            )
            stack.callback(self._parent.close)
            self._workers = ForkServer(
                "lessongrader.pipeline.worker", setup, host.worker_environment(), self._log
            )
            stack.callback(self._workers.close)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._stack.close()

    def grade_all(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Reply]]:
        """Each job with its reply, as they finish. The longest start first."""
        self._start_importing(jobs)
        self._share_data(jobs)
        ordered = self._ordered(jobs, self._size)
        futures = {self._threads.submit(self.grade, job): job for job in ordered}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def grade(self, job: Job) -> Reply:
        options = job.options.model_copy(update={"device": self.device})
        for _ in range(_TRIES):
            reply = self._try(job.model_copy(update={"options": options}))
            if not isinstance(reply, Failed):
                break
        return reply

    def execute(self, order: bytes, on: GpuShare | None = None) -> bytes | Failed:
        """Runs a `RunOrder` and returns its `RunOutcome`. Both stay JSON in this process."""
        with scratch_folder(self._scratch) as folder, self._share() as gpu:
            exchange = Exchange(folder=folder)
            exchange.order.write_bytes(order)
            reply = self._ask(Execute(exchange=exchange, gpu=on or gpu))
            return reply if isinstance(reply, Failed) else exchange.outcome.read_bytes()

    def _try(self, job: Job) -> Reply:
        with self._share() as gpu:
            return self._ask(Grade(job=job, gpu=gpu))

    @contextmanager
    def _share(self) -> Iterator[GpuShare | None]:
        share = self._shares.get() if self.device == "gpu" else None
        try:
            yield share
        finally:
            if share:
                self._shares.put(share)

    def _raise_if_stopped(self) -> None:
        if self._closing.is_set():
            raise LessongraderError("Grading was stopped.")

    def _start_importing(self, jobs: Sequence[Job]) -> None:
        """A class is likely to need what the references do. A regrade may need no run at all."""
        new = [job for job in jobs if not (job.cache and (job.out / RESULT).exists())]
        if len(new) > 1:
            assignment = Course(new[0].course).assignment(new[0].assignment or None)
            # Where students choose the framework, the reference does not tell theirs.
            fixed = (each for each in assignment.exercises if len(each.settings.frameworks) == 1)
            files = (each.reference for each in fixed if each.reference.is_file())
            sources = (file.read_text("utf-8", "replace") for file in files)
            self._parent.prepare(needs(sources, assignment.datasets))

    def _share_data(self, jobs: Sequence[Job]) -> None:
        """A single job reads its data only once its run has started, or the cache has answered."""
        if len(jobs) > 1:
            self._shared = tuple({name for job in jobs for name in job.options.datasets})

    def _ordered(self, jobs: Sequence[Job], workers: int) -> Sequence[Job]:
        if not 1 < workers < len(jobs) <= _WORTH_ORDERING * workers:
            return jobs
        if not isinstance(reply := self._ask(Estimate(jobs=jobs)), Estimates):
            return jobs
        return [jobs[i] for i in sorted(range(len(jobs)), key=lambda i: -reply.costs[i])]

    def _ask(self, request: Request) -> Reply:
        self._raise_if_stopped()
        reply: Reply = Failed(cause="A process of the grader died")
        with (
            suppress(ServerLostError, EOFError, OSError),
            Child(self._workers.control, [self._parent.control.fileno()], self._shared) as worker,
        ):
            worker.channel.send_bytes(request.model_dump_json().encode())
            reply = replies().validate_json(worker.channel.recv_bytes())
        return (
            Failed(cause=reply.cause + self._last_error()) if isinstance(reply, Failed) else reply
        )

    def _last_error(self) -> str:
        lines = self._log.read_text(errors="replace").splitlines() if self._log.exists() else []
        errors = [line for line in lines if "Error" in line.partition(":")[0]]
        return f" ({errors[-1][:300]})." if errors else "."
