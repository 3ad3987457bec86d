"""Settles on one kind of device before anything is graded."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager

from lessongrader.course.settings import DataSpec
from lessongrader.defaults import Device, DeviceChoice
from lessongrader.pipeline import gpus
from lessongrader.pipeline.gpus import NoGpuError, UnusableGpuError
from lessongrader.pipeline.pool import Pool


@contextmanager
def settled(
    choice: DeviceChoice, pool_on: Callable[[Device], AbstractContextManager[Pool]]
) -> Iterator[Pool]:
    with ExitStack() as stack:
        try:
            pool = stack.enter_context(pool_on("cpu" if choice == "cpu" else "gpu"))
        except NoGpuError as error:
            if choice != "auto":
                raise NoGpuError(f"{error} To do without, pass --device cpu.") from error
            if isinstance(error, UnusableGpuError):
                logging.getLogger(__name__).warning("%s The CPU is used instead.", error)
            pool = stack.enter_context(pool_on("cpu"))
        yield pool


@contextmanager
def local_pool(
    datasets: Mapping[str, DataSpec],
    workers: int | None,
    confine: bool,
    device: Device,
    is_pytorch: bool = False,
) -> Iterator[Pool]:
    """Each GPU that it uses has trained a network under the confinement that students get."""
    shares = gpus.shares(gpus.visible(), workers) if device == "gpu" else []
    with Pool(datasets, workers, shares) as pool:
        for share in {each.uuid: each for each in shares}.values():
            from lessongrader.pipeline.trial import trial  # its imports would slow a CPU's start

            if failure := trial(pool, share, confine, is_pytorch):
                raise UnusableGpuError(f"A trial run on {share.name} failed: {failure}")
        yield pool
