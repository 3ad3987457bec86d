"""Settles on one kind of device before anything is graded."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager

from lessongrader.course.settings import DataSpec
from lessongrader.defaults import Device, DeviceChoice
from lessongrader.evidence.records import Raised
from lessongrader.intake.submission import Step, Submission
from lessongrader.pipeline import gpus
from lessongrader.pipeline.errand import Answer, Errand
from lessongrader.pipeline.gpus import NoGpuError, UnusableGpuError
from lessongrader.pipeline.pool import Pool
from lessongrader.run.protocol import GpuShare, RunOptions
from lessongrader.run.runner import Work

# It needs cuDNN, cuBLAS and the compiler, which are loaded only after the confinement is complete.
_TRIAL = """
import keras, numpy
from keras.layers import Conv2D, Dense, Dropout, Flatten
model = keras.Sequential([Conv2D(2, 3), Dropout(0.1), Flatten(), Dense(2, "softmax")])
model.compile("adam", "sparse_categorical_crossentropy")
model.fit(numpy.ones((4, 5, 5, 1)), numpy.zeros(4), verbose=0)
"""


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
    datasets: Mapping[str, DataSpec], workers: int | None, lazy: bool, confine: bool, device: Device
) -> Iterator[Pool]:
    """Each GPU that it uses has trained a network under the confinement that students get."""
    shares = gpus.shares(gpus.visible(), workers) if device == "gpu" else []
    with Pool(datasets, workers, lazy, shares) as pool:
        for share in {each.uuid: each for each in shares}.values():
            if failure := _trial(pool, share, confine):
                raise UnusableGpuError(f"A trial run on {share.name} failed: {failure}")
        yield pool


def _trial(pool: Pool, share: GpuShare, confine: bool) -> str:
    steps = [Step(source=_TRIAL, cell=1)]
    script = Submission(
        name="t.py", kind="script", cells=(), steps=steps, passages=(), side_files={}
    )
    errand = Errand.of(Work(script, {}, {}), RunOptions(confine=confine, device="gpu"))
    answer, failure = pool.perform(errand.model_dump_json().encode(), share)
    if failure:
        return failure
    evidence = Answer.model_validate_json(answer).evidence
    troubles = [f"{each.error}: {each.message[-200:]}" for each in evidence.of(Raised)]
    troubles += [f"it ended with {each.cause} {each.detail}" for each in evidence.incidents]
    return "".join(f"{trouble.strip()}." for trouble in troubles[:1])
