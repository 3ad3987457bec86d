"""Derives an exercise's bands from real runs of its reference and of legitimate variants."""

import ast
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
from scipy import special, stats

from lessongrader import atomic, versions
from lessongrader.authoring.samples import hand_in
from lessongrader.course.calibration import Band, Calibration, Envelope
from lessongrader.course.catalog import Exercise
from lessongrader.defaults import Device
from lessongrader.errors import ShortfallError, UsageError
from lessongrader.evidence.scaling import Floats
from lessongrader.intake.handin import HandIn
from lessongrader.judge import standard
from lessongrader.pipeline import folder
from lessongrader.pipeline.grading import Grader, Progress
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import Graded
from lessongrader.result.model import Outcome
from lessongrader.run.scratch import scratch_folder

FALSE_FAILURE_RATE = 0.001  # for a right answer, over all of an exercise's bands together
FIRST_SEED = 1000  # calibration counts up from here; `verify --seeds` stays below


def with_constants(exercise: Exercise, constants: dict[str, object]) -> str:
    """The reference, with other values for some of its top-level constants."""
    source = exercise.reference.read_text(encoding="utf-8-sig")
    for name, value in constants.items():
        pattern = re.compile(rf"^{re.escape(name)}\b[^=\n]*=.*$", re.MULTILINE)
        source, found = pattern.subn(lambda _: f"{name} = {value!r}", source, count=1)  # noqa: B023
        if not found and name != "SEED":
            raise UsageError(
                f"{exercise.reference}: exercise.toml varies {name}; add a line `{name} = ...`."
            )
    return source


def reference_job(
    grader: Grader, exercise: Exercise, where: Path, seed: int, **constants: object
) -> Job:
    source = with_constants(exercise, {"SEED": seed, **constants})
    path = hand_in(exercise, where, f"seed-{seed}.py", source)
    assignment = grader.course.assignment(exercise.name)
    return grader.job(HandIn.of(path), assignment, path.with_name(f"out-{seed}"), seed)


def variants(exercise: Exercise, runs: int) -> Iterator[dict[str, object]]:
    """Each value of each choice is used equally often, in seeded combinations."""
    shuffler, columns = random.Random(exercise.name), {}
    for name, values in exercise.settings.variants.items():
        columns[name] = [values[run % len(values)] for run in range(runs)]
        shuffler.shuffle(columns[name])
    return ({name: column[run] for name, column in columns.items()} for run in range(runs))


def band(samples: Sequence[float], rate: float, limits: Sequence[float] = ()) -> Band:
    """A prediction interval: one more run falls below it, or above it, with the chance `rate`.

    Losses and ratios have a long upper tail, and are closer to normal on a log scale. Accuracy and
    F1 have a long lower one, and are so on a logit scale. A fraction could be either: it gets both.
    However few the runs, it ends at the mean of `limits`, beyond which nothing has been learnt.
    """
    values = np.asarray(samples, np.float64)
    widths = stats.t.isf(rate, len(values) - 1) * np.sqrt(1 + 1 / len(values)) * np.array([-1, 1])

    def interval(scaled: Floats) -> Floats:
        return np.asarray(scaled.mean() + widths * scaled.std(ddof=1))

    ends = [*values, *(np.exp(interval(np.log(values))) if values.min() > 0 else interval(values))]
    if values.min() > 0 and values.max() < 1:
        ends += [*special.expit(interval(special.logit(values)))]
    low, high = min(ends), max(ends)
    if len(limits):
        limit = np.mean(limits)
        low, high = (max(low, limit), high) if limit < values.mean() else (low, min(high, limit))
    figures = {
        "low": low,
        "high": high,
        "mean": values.mean(),
        "deviation": values.std(ddof=1),
    }
    return Band(samples=len(values), **{name: float(f"{v:.5g}") for name, v in figures.items()})


def _envelope(curves: Sequence[Sequence[float]]) -> Envelope:
    epochs = [[v for v in epoch if v is not None] for epoch in zip_longest(*curves)]
    epochs = [epoch for epoch in epochs if len(epoch) >= min(3, len(curves))]
    return Envelope(low=[round(min(e), 4) for e in epochs], high=[round(max(e), 4) for e in epochs])


def _calibration(replies: Sequence[Graded], device: Device) -> Calibration:
    samples: dict[str, list[float]] = defaultdict(list)
    limits: dict[str, list[float]] = defaultdict(list)
    curves = defaultdict(list)
    for reply in replies:
        for name, values in reply.samples.items():
            samples[name] += values
            limits[name] += reply.limits.get(name, ())
        for name, values in reply.curves.items():
            curves[name].append(values)
    rate = FALSE_FAILURE_RATE / max(1, len(samples))
    return Calibration(
        runs=len(replies),
        false_failure_rate=FALSE_FAILURE_RATE,
        versions=versions.libraries(),
        device=device,
        bands={name: band(sorted(v), rate, limits[name]) for name, v in sorted(samples.items())},
        curves={name: _envelope(values) for name, values in sorted(curves.items())},
    )


def _uses_bands(exercise: Exercise) -> bool:
    """Whether a check, or a fixture that it could use, asks for the fixture `bands`."""
    files = (exercise.checks, *(at / "conftest.py" for at in exercise.checks.parents[:3]))
    nodes = (node for f in files if f.exists() for node in ast.walk(ast.parse(f.read_bytes())))
    asks = any(
        getattr(node, "arg", "") == "bands" or getattr(node, "attr", "") in standard.WITH_BANDS
        for node in nodes
        if isinstance(node, ast.arg)
        or getattr(getattr(node, "value", None), "id", "") == "standard"
    )
    return asks and not exercise.settings.written_only


def calibrate(
    grader: Grader, exercises: Sequence[Exercise], runs: int, progress: Progress
) -> dict[Exercise, Calibration]:
    """Writes each exercise's `bands.json`. Exercises whose checks use no band are left out."""
    exercises = list(filter(_uses_bands, exercises))
    replies: dict[str, list[Graded]] = defaultdict(list)
    with scratch_folder() as where:
        jobs = [
            reference_job(grader, exercise, where, seed, **constants).model_copy(
                update={"purpose": "calibrate"}
            )
            for exercise in exercises
            for seed, constants in enumerate(variants(exercise, runs), FIRST_SEED)
        ]
        for job, row, reply in grader.run(jobs, progress):
            if row.score != row.max_score:
                result = folder.read_result(job.out)
                lost = [
                    f"{c.id}: {c.message}" for c in result.checks if c.outcome is not Outcome.PASSED
                ]
                causes = [*(error.message for error in result.errors), *lost]
                raise ShortfallError(
                    f"The reference of {job.assignment} fails with {job.hand_in.id}: {causes[0]}"
                )
            replies[job.assignment].append(reply)
        device = folder.read_result(jobs[0].out).device if jobs else None
    found = {
        exercise: _calibration(replies[exercise.name], device or "cpu") for exercise in exercises
    }
    for exercise, calibration in found.items():
        text = json.dumps(calibration.model_dump(), indent=1)
        atomic.write(exercise.bands, re.sub(r"(?<=[\[\d,])\n +(?=[\d\]-])", "", text) + "\n")
    return found
