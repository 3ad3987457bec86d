"""Which mistakes a run is searched for, going by its task and how it was trained."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessongrader.judge import reporting, shown_errors
from lessongrader.judge.detect import hand_written, inputs, labels, leaks, network, values
from lessongrader.judge.findings import Finding

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def mistakes(run: Run) -> list[Finding]:
    classifies = run.task == "classification"
    detectors = [network.output_layer if classifies else values.squashed_output]
    if run.task == "regression":
        detectors += [values.classification_loss, values.output_width]
        detectors += [values.misaligned, values.shuffled_series]
    if run.has_trained:
        detectors += [leaks.leaks, labels.misaligned, labels.class_missing]
        detectors += [inputs.non_finite, inputs.scaling]
    if run.has_trained and not run.is_estimator:
        detectors += [leaks.no_validation, network.refit, network.stopping, network.batch_axis]
        detectors += [
            network.identical_start,
            hand_written.other_parameters,
            hand_written.kept_gradients,
        ]
        detectors += [hand_written.softmax_before_loss, hand_written.training_mode]
        detectors += [network.untrained_use, reporting.test_score] * classifies
    detectors += [shown_errors.test_error] * (run.has_trained and not classifies)
    return [finding for detect in detectors for finding in detect(run)]
