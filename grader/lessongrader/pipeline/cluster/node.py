"""What runs inside a Dask worker: one warm pool, kept from batch to batch."""

import asyncio
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Worker, WorkerPlugin, get_worker

from lessongrader import atomic
from lessongrader.course.catalog import Course
from lessongrader.errors import UsageError
from lessongrader.pipeline import devices
from lessongrader.pipeline.cluster.compatibility import PoolSpec, installation
from lessongrader.pipeline.messages import Failed
from lessongrader.pipeline.pool import Pool
from lessongrader.sandbox import support

_lock = threading.Lock()
_pools: dict[str, tuple[Pool, ExitStack]] = {}  # by spec
_users: Counter[str] = Counter()


def _data_folder(worker: Worker) -> Path:
    return Path(worker.local_directory, "lessongrader").resolve()


class Delivery(WorkerPlugin):
    """Brings a course's own data sets to every worker, also to those that join later."""

    def __init__(self, files: dict[Path, bytes]) -> None:
        self._files = files

    def setup(self, worker: Worker) -> None:
        for name, content in self._files.items():
            path = _data_folder(worker) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            atomic.write(path, content)


def describe() -> str:
    return installation().model_dump_json()


async def prepare(spec: str, dask_worker: Worker) -> None:
    """Starts the warm parent, or raises why this worker cannot take part."""

    def start() -> None:
        with _warm(spec, dask_worker):
            pass

    await asyncio.to_thread(start)  # a GPU's trial must not hold up the worker's heartbeat


def execute(spec: str, order: bytes) -> bytes | Failed:
    with _warm(spec, get_worker()) as pool:
        return pool.execute(order)


@contextmanager
def _warm(spec: str, worker: Worker) -> Iterator[Pool]:
    with _lock:
        if spec not in _pools:
            _pools[spec] = _open(PoolSpec.model_validate_json(spec), worker)
        _users[spec] += 1
        for idle in [each for each in _pools if not _users[each]]:
            _pools.pop(idle)[1].close()
    try:
        yield _pools[spec][0]
    finally:
        with _lock:
            _users[spec] -= 1


def _open(spec: PoolSpec, worker: Worker) -> tuple[Pool, ExitStack]:
    stack, bundled = ExitStack(), Course().datasets
    try:
        # Checked here too, since a worker may join at any time.
        if differences := installation().differences(spec.installation):
            raise UsageError(f"It has {differences}.")
        if spec.confine and (obstacle := support.obstacle()):
            raise UsageError(f"It cannot confine student code: {obstacle}.")
        datasets = {
            name: data.model_copy(update={"file": _data_folder(worker) / data.file})
            if data
            else bundled[name]
            for name, data in spec.datasets.items()
        }
        threads = worker.state.nthreads
        pool = devices.local_pool(datasets, threads, spec.confine, spec.device)
        return stack.enter_context(pool), stack
    except UsageError as error:
        raise type(error)(f"Worker {worker.address}: {error}") from None
