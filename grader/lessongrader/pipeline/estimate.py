"""A rough guess at what a hand-in will ask of the machine, so that the longest can start first."""

import re

from lessongrader.course.catalog import Course
from lessongrader.errors import UngradableError
from lessongrader.intake.loading import read_hand_in
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import Guess
from lessongrader.run.needs import needs

_EPOCHS = re.compile(r"epochs\s*=\s*(\d{1,4})", re.IGNORECASE)
_STOPS_AFTER = 30  # epochs, when there is early stopping
_BYTES_PER_TRACE = 15_000_000  # building a model's graph costs as much as an epoch on such a file
_HEAVY = re.compile(r"Conv\d[dD]|LSTM|GRU|RNN|GradientTape")
_HEAVY_FACTOR = 8  # against a dense network under `fit`
_TRAINS = re.compile(r"\.fit\(|GradientTape\(")
_ROUNDS = 3  # of a loop


def estimate(job: Job) -> Guess:
    try:
        steps = [step.code for step in read_hand_in(job.hand_in).steps]
    except UngradableError:
        return Guess()
    code = "\n".join(steps)
    files = (spec.file for spec in Course(job.course).datasets.values())
    size = max((file.stat().st_size for file in files if file.stem in code), default=0)
    epochs = max(map(int, _EPOCHS.findall(code)), default=1)
    epochs = min(epochs, _STOPS_AFTER) if "EarlyStopping" in code else epochs
    each = size * epochs * (_HEAVY_FACTOR if _HEAVY.search(code) else 1) + _BYTES_PER_TRACE
    return Guess(cost=sum(map(_trainings, steps)) * each, needs=needs(steps, job.options.datasets))


def _trainings(step: str) -> int:
    """Each block around a call, whether a loop or a function, is taken to repeat it."""
    lines = (line for line in step.splitlines() if _TRAINS.search(line))
    return sum(_ROUNDS ** min(2, (len(line) - len(line.lstrip())) // 4) for line in lines)
