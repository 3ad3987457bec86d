"""Shortcuts for running means, whose upkeep outweighs a small network's epoch."""

import functools
from typing import Any

import tensorflow as tf
from keras.src.metrics.reduction_metrics import Mean
from keras.src.trainers.compile_utils import CompileMetrics

from lessongrader.kernel.adapters.keras.accelerate.inheritance import BaseTrainer, inherits
from lessongrader.kernel.adapters.keras.accelerate.kernels import bare_kernels


class FinalLogs(dict[str, Any]):
    """The last batch's logs, known to equal what Keras would compute again after the epoch."""


def logs_are_final(model: Any) -> bool:
    """A mean's result is one division, which the graph optimiser has no way to reorder."""
    metrics = [
        part
        for metric in model.metrics
        for part in (metric.metrics if type(metric) is CompileMetrics else [metric])
    ]
    return (
        inherits(model, "compute_metrics", BaseTrainer)
        and inherits(model, "get_metrics_result", BaseTrainer)
        and all(inherits(metric, "result", Mean) for metric in metrics)
    )


def reset_mean(metric: Any) -> None:
    """Two ops, where Keras's conversions and checks make it several times as many."""
    with bare_kernels():
        for variable in (metric.total, metric.count):
            tf.raw_ops.AssignVariableOp(resource=variable.handle, value=_zero(variable.dtype))


@functools.cache
def _zero(dtype: str) -> Any:
    return tf.zeros((), dtype)
