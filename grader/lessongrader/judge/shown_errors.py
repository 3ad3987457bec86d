"""Holds the errors that a student prints, such as an MAE, against those that were measured."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lessongrader.judge import claims
from lessongrader.judge.claims import Claim, Line, Share
from lessongrader.judge.derived_scores import ensembles
from lessongrader.judge.findings import Finding
from lessongrader.judge.quantities import known_scores
from lessongrader.judge.reporting import never_tested
from lessongrader.judge.scores import Score
from lessongrader.judge.verdict import absent, avoid, charge, charge_found, undecided

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

METRICS = {
    "MAE": r"(?<![a-z])mae|absolut\w*[ _](?!perc)",
    "RMSE": r"rmse|root|sqrt",
    "MSE": r"(?<![a-z])mse|(?<!root.)mean.squared",
    "R²": r"(?<![a-z])r[ _^-]?(?:2|²|squared)|determination",
}
_NUMBER = re.compile(
    r"(?<![\w.^])(-?)([1-9]\d{0,2}(?:[.,_'\u00a0\u202f]\d{3}(?!\d))+|\d{1,15})([.,]\d{1,20})?"
    r"(?:e([+-]\d\d?))?( ?%| ?[kK]\b| thousand)?"
)
_SPACED = re.compile(r"(?<![\w.,])\d{1,3}(?: \d{3}\b)+")  # "13 741"
_ROUNDING = 2e-4  # of float32, through a scaler and back
_ASSUMED = 0.03  # by which a scaling that was not seen may differ from the usual one


def amounts(text: str) -> Iterator[Share]:
    """Each reading of each number: "1,234" and "1.234" may be grouped, or have decimals."""
    joined = _SPACED.sub(lambda found: found[0].replace(" ", "_"), text)
    for found in _NUMBER.finditer(joined):
        sign, whole, fraction, power, suffix = found.groups("")
        readings = [(re.sub(r"\D", "", whole), fraction[1:])]
        if not fraction and re.fullmatch(r"\d+[.,]\d+", whole):
            readings.append((whole[:-4], whole[-3:]))
        scale = 10.0 ** int(power or 0) * {"%": 0.01, "": 1}.get(suffix.strip(), 1000)
        for units, decimals in readings:
            value = float(f"{sign}{units}.{decimals}") * scale
            yield Share(
                value, 10.0 ** -len(decimals) * scale, found.start(), text[slice(*found.span())]
            )


class _Line(Line):
    @cached_property
    def shares(self) -> list[Share]:
        return list(amounts(self.text))


@dataclass(frozen=True)
class _Error:
    split: str
    metric: str
    value: float
    slack: float  # as a share of the value
    is_scaled: bool = False  # in the units of the model's outputs, where those are others

    def is_in(self, claim: Claim) -> bool:
        """A number of few digits is taken for it only under its name."""
        share = claim.share
        digits = math.log10(abs(share.value) / share.unit + 1e-9)
        is_telling = digits >= 2 or (digits >= 0.99 and _metric(claim) == self.metric)
        return is_telling and share.shows(self.value, self.slack * max(abs(self.value), 1e-3))


def _metric(claim: Claim) -> str | None:
    return claims.named(METRICS, claim.label, claim.column)


def _of_score(split: str, score: Score) -> Iterator[_Error]:
    slack = _ASSUMED if score.target and score.target.is_assumed else _ROUNDING
    true, scaled = score.errors(), score.errors(scaled=True)
    for metric, value in true.items():
        yield _Error(split, metric, value, slack)
        if not math.isclose(scaled[metric], value, rel_tol=10 * slack):
            # Reconstruction has no units of its own that a student could be held to.
            yield _Error(split, metric, scaled[metric], slack, score.task == "regression")


def _measured(run: Run, test: Score | None) -> list[_Error]:
    found = [e for split, score in known_scores(run, test) for e in _of_score(split, score)]
    for name, curve in run.history.items():
        metric = claims.named(METRICS, run.loss if name.endswith("loss") else name)
        split = "validation" if name.startswith("val_") else "training"
        if metric and curve:
            found += [_Error(split, metric, value, _ROUNDING) for value in (curve[-1], min(curve))]
    return found


class _Report:
    def __init__(self, run: Run, test: Score | None) -> None:
        shown, self.errors = run.context.shown, _measured(run, test)
        lines = [line for line in shown.read_lines if line.step >= run.site.running]
        own = [_Line(each.step, each.text, each.is_progress, each.is_caption) for each in lines]
        self.claims = claims.read(own, shown.origins, most_covered=math.inf)
        self._progress = [line for line in own if line.is_progress and " val_" not in line.text]

    def meanings(self, claim: Claim) -> list[_Error]:
        """What it could be, with what its label says first."""
        fitting = [] if claim.is_typed else [each for each in self.errors if each.is_in(claim)]
        return sorted(fitting, key=lambda e: (e.metric != _metric(claim), e.split != claim.split))

    def right(self, metric: str) -> list[_Error]:
        return [e for e in self.errors if (e.split, e.metric, e.is_scaled) == ("test", metric, 0)]

    def tells(self, metric: str) -> bool:
        return any(
            error in meant and not (claim.split == meant[0].split != "test")
            for claim in self.claims
            if _metric(claim) in (metric, None) and (meant := self.meanings(claim))
            for error in self.right(metric)
        )

    def is_in_progress_line(self, metric: str) -> bool:
        return any(
            share.unit <= 1e-3 * abs(share.value) and share.shows(e.value, e.slack * abs(e.value))
            for line in self._progress
            for share in line.shares
            for e in self.right(metric)
        )

    def substitutes(self, metric: str) -> Iterator[Finding]:
        """For a figure that is not shown: the mistakes in what stands in its place."""
        truth = f"{self.right(metric)[0].value:,.6g}"
        for claim in reversed(self.claims):
            said, meant = f"You print {claim.share.text}", next(iter(self.meanings(claim)), None)
            if meant and meant.metric == metric and meant.is_scaled and meant.split == "test":
                message = (
                    f"{said}. That is the test {metric} of the scaled target, which means nothing "
                    f"to a reader. In the target's own units it is {truth}."
                )
                yield Finding("error-in-scaled-units", message, claim.site)
            elif _metric(claim) == metric and claim.split in ("test", None):
                what = "typed into the code" if claim.is_typed else "no figure that was measured"
                what = f"the {meant.split} {meant.metric}" if meant else what
                is_training = meant and (meant.split, meant.metric) == ("training", metric)
                yield Finding(
                    "train-metric-reported" if is_training else "misreported-figure",
                    f"{said} as the {metric}. That is {what}; the test {metric} is {truth}.",
                    claim.site,
                )


def is_shown(run: Run, metric: str) -> bool:
    return _Report(run, run.test).tells(metric) or _tells_ensemble(run, metric)


def _tells_ensemble(run: Run, metric: str) -> bool:
    return any(_Report(run, each).tells(metric) for each in ensembles(run))


def singles_out(run: Run, part: Score, whole: Score) -> bool:
    """Whether an error is printed that only this part of the rows gives."""
    report, of_whole = _Report(run, part), list(_of_score("", whole))
    return any(
        {error.split for error in report.meanings(claim)} == {"test"}
        for claim in report.claims
        if not any(error.is_in(claim) for error in of_whole)
    )


def require_shown(run: Run, metric: str) -> None:
    """Fails unless the test error is printed in the target's own units."""
    if metric not in METRICS:
        raise LookupError(f"no such error: {metric!r}. Use one of: {', '.join(METRICS)}")
    report = _Report(run, test := run.require_tested())
    if not report.right(metric):
        avoid(run, "labels-misaligned")
        undecided("The model's outputs could not be recomputed in the target's units.", test.site)
    if report.tells(metric) or _tells_ensemble(run, metric):
        return
    found = sorted(report.substitutes(metric), key=lambda each: each.id == "misreported-figure")
    if not found and report.is_in_progress_line(metric):
        return
    for finding in (f for f in run.mistakes if f.id == "labels-misaligned"):
        charge_found(finding)
    for finding in found:
        charge(finding.id, finding.message, finding.site)
    absent(f"The test {metric}, {report.right(metric)[0].value:,.6g}, is not printed.", test.site)


def test_error(run: Run) -> Iterator[Finding]:
    """The detector for a test error that is missing, or is shown in scaled units only."""
    if not (run.test or run.is_untraced or run.has_untraced_test or run.is_estimator):
        yield never_tested(run)
    elif run.test and run.test.is_known:
        report, metrics = _Report(run, run.test), ("MAE", "RMSE", "MSE")
        if not any(map(report.tells, metrics)):
            found = (finding for metric in metrics for finding in report.substitutes(metric))
            yield from [each for each in found if each.id == "error-in-scaled-units"][:1]
