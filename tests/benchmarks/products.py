"""The floor under any grader: the matrix products of the class's training, and nothing else."""

import time
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Training

_SAMPLE_SECONDS = 0.2
_KERAS_BATCH = 32


@cache
def _step_seconds(widths: tuple[int, ...], batch: int, training: bool) -> float:
    random = np.random.default_rng(0)
    products = []
    for depth, (inputs, units) in enumerate(pairwise(widths)):
        shapes = (batch, inputs), (inputs, units), (batch, units)
        x, weights, slope = (random.random(shape, np.float32) for shape in shapes)
        products.append((x, weights))
        if training:
            products.append((x.T, slope))
        if training and depth:  # nothing needs the gradient of the inputs
            products.append((slope, weights.T))
    steps, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < _SAMPLE_SECONDS:
        for left, right in products:
            left @ right
        steps += 1
    return spent / steps


def _fit_seconds(fit: Training) -> float:
    dense = [layer.units for layer in fit.architecture.layers if layer.kind == "Dense"]
    widths, batch = (int(np.prod(fit.train.shape)), *dense), fit.batch_size or _KERAS_BATCH
    held_out = len(fit.validation.rows.ids) if fit.validation else 0
    epoch = len(fit.train.ids) * _step_seconds(widths, batch, True)
    epoch += held_out * _step_seconds(widths, batch, False)
    return epoch / batch * len(fit.history["loss"])


def seconds(runs: Iterable[Evidence]) -> float:
    """On one core, in NumPy: a timed step of each network, times the steps that it really took."""
    with threadpool_limits(1):
        return sum(
            _fit_seconds(fit) for evidence in runs for fit in evidence.of(Training) if fit.history
        )
