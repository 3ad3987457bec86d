"""The threads that keep the fork servers busy."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager, suppress
from queue import SimpleQueue
from typing import Self

from lessongrader.course.settings import DataSpec
from lessongrader.defaults import Device
from lessongrader.errors import LessongraderError
from lessongrader.pipeline import host, servers
from lessongrader.pipeline.folder import RESULT
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import (
    MANY,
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
from lessongrader.run.forkserver import Child, ServerLostError, ask_to_prepare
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
        self._shared: tuple[str, ...] = ()  # what the workers' server loads for all
        self._size = len(shares) or workers or host.default_jobs()
        self.device: Device = "gpu" if shares else "cpu"
        self._shares: SimpleQueue[GpuShare] = SimpleQueue()
        for share in shares:
            self._shares.put(share)
        self._closing = threading.Event()
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._threads = stack.enter_context(ThreadPoolExecutor(self._size))
            self._servers = stack.enter_context(closing(servers.take()))
            self._scratch, self._log = self._servers.scratch, self._servers.log
            Setup(datasets=self._datasets, scratch=self._scratch).save()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._stack.close()

    def grade_all(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Reply]]:
        """Each job with its reply, as they finish. The longest start first."""
        ordered = self._planned(jobs, self._size)
        futures = {self._threads.submit(self.grade, job): job for job in ordered}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def expect_many(self, datasets: Iterable[str]) -> None:
        """Has the workers' server do once what each worker would. A cached run needs little."""
        self._shared = (MANY, *datasets)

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

    def _planned(self, jobs: Sequence[Job], workers: int) -> Sequence[Job]:
        ordered = self._ordered(jobs, workers)  # before the data, so the warm parent starts sooner
        if len(jobs) > 1:
            self.expect_many({name for job in jobs for name in job.options.datasets})
        return ordered

    def _ordered(self, jobs: Sequence[Job], workers: int) -> Sequence[Job]:
        if not 1 < len(jobs) <= _WORTH_ORDERING * workers:
            return jobs
        if not isinstance(reply := self._ask(Estimate(jobs=jobs)), Estimates):
            return jobs
        ranked = sorted(zip(reply.guesses, jobs, strict=True), key=lambda each: -each[0].cost)
        guess, first = ranked[0]
        if not (first.cache and (first.out / RESULT).exists()):  # a regrade may need no run
            self._import_ahead(guess.needs)
        return [job for _, job in ranked]

    def _import_ahead(self, needs: Sequence[str]) -> None:
        ask_to_prepare(self._servers.parent.control, needs)

    def _ask(self, request: Request) -> Reply:
        self._raise_if_stopped()
        reply: Reply = Failed(cause="A process of the grader died")
        workers, parent = self._servers.workers, self._servers.parent
        with (
            suppress(ServerLostError, EOFError, OSError),
            Child(workers.control, [parent.control.fileno()], self._shared) as worker,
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
