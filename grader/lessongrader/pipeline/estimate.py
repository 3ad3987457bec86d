"""A rough guess at how long a hand-in trains, so that the longest can start first."""

import re

from lessongrader.course.catalog import Course
from lessongrader.course.datasets import OnDemand
from lessongrader.errors import UngradableError
from lessongrader.intake.loading import read_hand_in
from lessongrader.pipeline.job import Job

_EPOCHS = re.compile(r"epochs\s*=\s*(\d{1,4})", re.IGNORECASE)
_STOPS_AFTER = 30  # epochs, when there is early stopping
_ROWS_PER_TRACE = 50_000  # building a model's graph costs about as much as training on this many


def estimate(job: Job) -> float:
    try:
        code = "\n".join(step.code for step in read_hand_in(job.hand_in).steps)
    except UngradableError:
        return 0
    datasets = OnDemand(Course(job.course).datasets)
    named = [name for name, spec in datasets.specs.items() if spec.file.stem in code]
    rows = max((len(datasets[name].y) for name in named), default=0)
    epochs = max(map(int, _EPOCHS.findall(code)), default=1)
    epochs = min(epochs, _STOPS_AFTER) if "EarlyStopping" in code else epochs
    loops = len(re.findall(r"^\s*for ", code, re.MULTILINE))
    return code.count(".fit(") * (1 + min(loops, 4)) * (rows * epochs + _ROWS_PER_TRACE)
