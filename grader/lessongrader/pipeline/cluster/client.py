"""The caller's side: a pool whose workers hand each run to the cluster."""

import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any, Self
from uuid import uuid4

from distributed import Client, KilledWorker

from lessongrader.course.catalog import Course
from lessongrader.course.given_files import read_tree
from lessongrader.course.settings import DataSpec
from lessongrader.defaults import Device
from lessongrader.errors import LessongraderError, UsageError
from lessongrader.pipeline.cluster import node
from lessongrader.pipeline.cluster.compatibility import (
    Installation,
    PoolSpec,
    delivered_as,
    installation,
)
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import Failed, Grade, Remote, Reply, Request, RunNeeded
from lessongrader.pipeline.pool import Pool
from lessongrader.run.scratch import scratch_folder

_FIRST_WORKER = 60  # seconds to wait for
_LOOK_UP = 1.0  # seconds after which a wait looks for new workers, or for the order to stop
_MOST_UNDER_WAY = 4096
_LOST = "The connection to the scheduler was lost. Give the same command again to go on."


class _Client(Client):
    def start(self, **options: Any) -> None:
        try:
            super().start(**options)  # type: ignore[no-untyped-call]
        except BaseException:
            self.close()  # left to its destructor, that would hold up the exit for a minute
            raise


@contextmanager
def connected(address: str) -> Iterator[Client]:
    """TLS is set up as for any Dask client, by `distributed.comm.tls` in Dask's configuration."""
    try:
        client = _Client(address, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        advice = " Check `distributed.comm.tls` in Dask's configuration." * ("tls:" in address)
        raise UsageError(
            f"No Dask scheduler could be reached at {address}: {error}.{advice}"
        ) from error
    try:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER)
        except TimeoutError as error:
            raise UsageError(f"No worker joined {address} within {_FIRST_WORKER} s.") from error
        yield client
    finally:
        client.close()


class ClusterPool(Pool):
    """Its own warm parent is never asked for anything, and so never imports TensorFlow."""

    def __init__(
        self,
        client: Client,
        datasets: Mapping[str, DataSpec],
        judges: int | None,
        confine: bool,
        device: Device,
    ) -> None:
        super().__init__(datasets, judges)
        self._client, self._confine, self.device = client, confine, device
        self._judges = threading.Semaphore(self._size)
        # Runs wait here and not at a worker, where they could wait while another stands idle.
        self._vacancy = threading.Condition()
        self._slots = self._running = 0

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            self._agree()
            self._threads = self._stack.enter_context(ThreadPoolExecutor(_MOST_UNDER_WAY))
        except BaseException:
            self.__exit__()
            raise
        return self

    def _import_ahead(self, needs: Sequence[str]) -> None:
        """The runs are made elsewhere."""

    def _agree(self) -> None:
        theirs = self._everywhere(node.describe)
        found = {at: Installation.model_validate_json(each) for at, each in sorted(theirs.items())}
        self._platform = next(iter(found.values()), installation()).platform
        wanted = installation().model_copy(update={"platform": self._platform})
        for address, each in found.items():
            if differences := each.differences(wanted):
                raise UsageError(
                    f"Worker {address} has {differences}. Install the same everywhere."
                )
        bundled = Course().datasets
        own = {name: spec for name, spec in self._datasets.items() if spec != bundled.get(name)}
        if own:
            name = f"lessongrader-{uuid4()}"
            files = {
                delivered_as(spec.file).parent / name: content
                for spec in own.values()
                for name, content in read_tree(spec.file).items()
            }
            self._client.register_plugin(node.Delivery(files), name)
            self._stack.callback(self._withdraw, name)
        sent = {n: s.model_copy(update={"file": delivered_as(s.file)}) for n, s in own.items()}
        self._spec = PoolSpec(
            installation=wanted,
            datasets=dict.fromkeys(self._datasets) | sent,
            device=self.device,
            confine=self._confine,
        ).model_dump_json()
        self._everywhere(node.prepare, self._spec)

    def _everywhere(self, function: Any, *arguments: object) -> dict[str, Any]:
        try:
            return dict(self._client.run(function, *arguments))
        except LessongraderError:
            raise
        except Exception as error:
            raise UsageError(
                f"A worker cannot run lessongrader ({type(error).__name__}: {error}). "
                "Install the same version on the scheduler and on every worker."
            ) from error

    def _withdraw(self, plugin: str) -> None:
        with suppress(Exception):  # with the scheduler gone there is nothing left to tidy
            self._client.unregister_worker_plugin(plugin)

    def grade_all(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Reply]]:
        """Only as many are read as can soon be run, however large the class."""
        waiting = deque(self._planned(jobs, self._count_slots()))
        futures: dict[Future[Reply], Job] = {}
        while waiting or futures:
            room = self._count_slots() + self._size - len(futures)
            for _ in range(min(room, len(waiting))):
                job = waiting.popleft()
                futures[self._threads.submit(self.grade, job)] = job
            for future in wait(futures, _LOOK_UP, FIRST_COMPLETED).done:
                yield futures.pop(future), future.result()

    def _count_slots(self) -> int:
        if self._client.status != "running":
            raise LessongraderError(_LOST)
        try:
            slots = sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError) as error:
            raise LessongraderError(_LOST) from error
        with self._vacancy:
            self._slots = slots
            self._vacancy.notify(max(0, slots - self._running))
        return int(slots)

    def _ask(self, request: Request) -> Reply:
        with self._judges:
            return super()._ask(request)

    def _try(self, job: Job) -> Reply:
        with scratch_folder(self._scratch) as folder:
            remote = Remote(folder=folder, platform=self._platform)
            while isinstance(reply := self._ask(Grade(job=job, remote=remote)), RunNeeded):
                with self._slot():
                    outcome = self._send(remote.order.read_bytes())
                if isinstance(outcome, Failed):
                    return outcome
                reply.outcome.write_bytes(outcome)
            return reply

    @contextmanager
    def _slot(self) -> Iterator[None]:
        with self._vacancy:
            while not self._vacancy.wait_for(lambda: self._running < self._slots, _LOOK_UP):
                self._raise_if_stopped()
            self._running += 1
        try:
            yield
        finally:
            with self._vacancy:
                self._running -= 1
                self._vacancy.notify()

    def _send(self, order: bytes) -> bytes | Failed:
        """The scheduler itself gives a lost worker's run to another."""
        done = threading.Event()
        try:
            future = self._client.submit(node.execute, self._spec, order, pure=False)
            future.add_done_callback(lambda _: done.set())
            while not done.wait(_LOOK_UP):
                self._raise_if_stopped()
            outcome: bytes | Failed = future.result()
        except LessongraderError:
            raise
        except KilledWorker:
            return Failed(cause="Every worker that took it up was lost.")
        except CancelledError as error:
            raise LessongraderError(_LOST) from error
        except Exception as error:  # noqa: BLE001 - whatever a worker raised, for this student alone
            return Failed(cause=f"{type(error).__name__}: {error}")
        return outcome
