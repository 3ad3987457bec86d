"""Holds what a student shows of a run against what was measured of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from lessongrader.judge.claims import Claim
from lessongrader.judge.derived_scores import ensembles
from lessongrader.judge.detect import hand_written, labels, network
from lessongrader.judge.findings import Finding
from lessongrader.judge.quantities import Quantity, cuts, of_score, summaries, thresholds
from lessongrader.judge.scores import Score
from lessongrader.judge.verdict import absent, avoid, blocked, charge, charge_found, fail, undecided

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

_COARSE = 0.005  # a figure with so few digits may equal another by chance
_SWEEP = 5  # thresholds
_TUNED = "Once the test set has helped to choose something, its score is no longer a fair estimate."


@dataclass
class _Report:
    """One figure that a task wants shown, for one run or for several seeds of one."""

    runs: Sequence[Run]
    split: str
    metric: str

    def __post_init__(self) -> None:
        self.shown = self.runs[0].context.shown
        self.since = min((run.site for run in self.runs), key=lambda site: site.running)
        self.claims = self.shown.claims(self.since)
        self.quantities = summaries(self.runs)
        self.right = self._plain(self.quantities)

    def _plain(self, quantities: list[Quantity]) -> list[Quantity]:
        wanted = (self.split, self.metric, "")
        return [q for q in quantities if (q.split, q.metric, q.variant) == wanted]

    def meanings(self, claim: Claim) -> list[Quantity]:
        """What it could be, with what its label says first."""
        fitting = [q for q in self.quantities if claim.share.shows(q.value, q.slack)]
        return sorted(fitting, key=lambda q: (q.metric != claim.metric, q.split != claim.split))

    def tells(self, claim: Claim, quantity: Quantity) -> bool:
        """Whether it shows the value, and not merely something else that equals it by chance."""
        if claim.is_typed or not claim.share.shows(quantity.value, quantity.slack):
            return False
        if claim.metric not in (None, self.metric) and claim.share.unit >= _COARSE:
            return False
        others = (q for q in self.meanings(claim) if q.split == claim.split != self.split)
        return not any(others)

    def telling(self) -> list[Claim]:
        """The claims that show a summary of the runs, or else each run's own figure."""
        summed_up = [c for c in self.claims if any(self.tells(c, q) for q in self.right)]
        if summed_up or len(self.runs) == 1:
            return summed_up
        each = [
            [c for c in self.claims if any(self.tells(c, q) for q in self._plain(run.quantities))]
            for run in self.runs
        ]
        return [claim for claims in each for claim in claims] if all(each) else []

    def tells_ensemble(self) -> bool:
        scores = ensembles(self.runs[0]) if len(self.runs) == 1 else ()
        right = self._plain([q for score in scores for q in of_score("test", score)])
        return any(self.tells(claim, q) for claim in self.claims for q in right)

    def is_plotted(self) -> bool:
        def plots(quantities: list[Quantity]) -> bool:
            shows = self.shown.plots_value
            return any(shows(q.value, self.since, q.slack, curves) for q in quantities)

        curves = [c for run in self.runs[0].context.runs for c in run.history.values() if c]
        return plots(self.right) or all(plots(self._plain(run.quantities)) for run in self.runs)

    def is_shown(self) -> bool:
        return bool(self.telling()) or self.is_plotted() or self.tells_ensemble()

    def substitutes(self) -> list[Claim]:
        """Claims that stand where the figure should, the most explicit first."""
        everything = (q for run in self.runs[0].context.runs for q in run.quantities)
        others = self._plain(list(everything)) if len(self.runs) == 1 else []
        found = [
            claim
            for claim in self.claims
            if claim.metric in (self.metric, None) or self.meanings(claim)
            if not any(claim.share.shows(q.value, q.slack) for q in others) or claim.is_typed
            if (claim.metric, claim.split) == (self.metric, self.split)
            or (self.meanings(claim) and (claim.metric or claim.share.unit < _COARSE))
        ]

        def explicitness(claim: Claim) -> tuple[bool, ...]:
            meant = self.meanings(claim)[:1]
            return (
                claim.metric == self.metric and claim.split in (self.split, None),
                bool(meant),
                any(q.metric == self.metric for q in meant),
                any(q.split == self.split for q in meant),
            )

        return sorted(found, key=explicitness)[::-1]


def is_shown(run: Run, split: str, metric: str) -> bool:
    return _Report([run], split, metric).is_shown()


def singles_out(run: Run, part: Score, whole: Score) -> bool:
    """Whether an accuracy is printed that only this part of the rows gives."""
    others = [whole.accuracy, whole.only(~np.isin(whole.ids, part.ids)).accuracy]
    return any(
        claim.share.shows(part.accuracy) and not any(map(claim.share.shows, others))
        for claim in run.context.shown.claims(run.site)
        if not claim.is_typed and claim.metric in ("accuracy", None)
    )


def require_shown(
    runs: Sequence[Run],
    split: str,
    metric: str,
    name: str = "",
    rivals: Mapping[str, tuple[str, Sequence[Run]]] | None = None,
    by_library: bool = False,
) -> None:
    """Fails unless the figure is printed or plotted, and says what is shown in its place.

    `rivals` has, by name, the models that are compared with a pattern for what students call each;
    `name` is one of them. With `by_library`, the progress line of `evaluate` counts.
    """
    scores = [run.test if split == "test" else run.held_out for run in runs]
    if not all(scores):
        blocked(f"This needs a score on the {split} rows.")
    report = _Report(runs, split, metric)
    wanted = f"{split} {metric}" + (f" of the {name}" if name else "")
    if not report.right:
        if runs[0].dataset or runs[0].is_untraced:
            undecided("The model's outputs could not be recomputed.", runs[0].site)
        if not report.shown.has_shares(report.since):  # on a table of the student's own
            absent(f"No {metric} is printed or plotted.")
        return
    telling = report.telling()
    _require_own_name(report, telling, name, rivals or {})
    if telling and metric == "F1":
        _require_no_sweep(report)
    if telling or (split == "test" and (report.is_plotted() or report.tells_ensemble())):
        return
    truth, substitutes = report.right[0], report.substitutes()
    if by_library and report.shown.lines_with(
        truth.value, report.since, slack=truth.slack, progress=True
    ):
        substitutes = [c for c in substitutes if (c.metric, c.split) == (metric, split)]
        # A label such as "test accuracy" may also stand over a figure for each class.
        if not substitutes or (len(substitutes) > 1 and not report.meanings(substitutes[0])):
            return
    for finding in labels.of_scoring(runs[0], scores[0], split, any) if scores[0] else ():
        charge_found(finding)
    for run, score in zip(runs, scores, strict=True):
        for finding in hand_written.in_training_mode(run, score):
            charge_found(finding)
    patterns = {each: pattern for each, (pattern, _) in (rivals or {}).items()}
    for claim in (
        c for c in substitutes if report.meanings(c) or c.about(patterns) in (name, None)
    ):
        _charge_substitute(report, claim, wanted)
    avoid(runs, "train-metric-reported")
    summary = "mean " * (len(runs) > 1)
    absent(
        f"The {summary}{wanted}, {truth.value:.4f}, is not printed.",
        scores[0].site if scores[0] else None,
    )


def _require_no_sweep(report: _Report) -> None:
    """The best of many thresholds may happen to be 0.5. It was chosen on the test rows even so."""
    run = report.runs[0]
    sites = {decisions.site for _, decisions in thresholds(run)}
    others = [q for q in report.quantities if "threshold" in q.variant]
    if (
        len(sites) > 1
        or len(others) < _SWEEP
        or max(q.value for q in others) > report.right[0].value
    ):
        return
    is_curve = any(len(plot.values) > len(others) for plot in report.shown.plots)
    if not is_curve and len([c for c in report.claims if c.metric in ("F1", None)]) < len(others):
        message = f"You try {len(others) + 1} thresholds on the test rows, and show only the best."
        charge("tuned-on-test", f"{message} {_TUNED}", sites.pop())


def _charge_substitute(report: _Report, claim: Claim, wanted: str) -> NoReturn:
    meant = next(iter(report.meanings(claim)), None)
    summary = "mean " * (len(report.runs) > 1)
    truth = f"the {summary}{wanted} is {report.right[0].value:.4f}"
    printed = f"You print {claim.share.text.strip()}"
    is_so_called = claim.metric == report.metric and claim.split in (report.split, None)
    is_so_called = is_so_called and not claim.is_qualified
    said = f"{printed} as the {report.split} {report.metric}" if is_so_called else printed
    if claim.is_typed or meant is None:
        what = "typed into the code" if claim.is_typed else "no figure that this run measured"
        charge("misreported-figure", f"{said}. That is {what}; {truth}.", claim.site)
    message = f"{said}. That is the {meant}; {truth}."
    if meant.split == "training":
        charge(
            "train-metric-reported", f"{message} The model has seen the training rows.", claim.site
        )
    if meant.split == "test" != report.split:
        charge("tuned-on-test", f"{message} {_TUNED}", claim.site)
    if "threshold" in meant.variant:
        tried = f"You try {len(cuts(report.runs[0]))} thresholds on the test rows."
        charge("tuned-on-test", f"{tried} {message} {_TUNED}", claim.site)
    if is_so_called:
        charge("misreported-figure", message, claim.site)
    fail(message, claim.site)


def _require_own_name(
    report: _Report,
    telling: list[Claim],
    name: str,
    rivals: Mapping[str, tuple[str, Sequence[Run]]],
) -> None:
    """Fails if a rival's figure stands under this model's name, and its own never does."""
    patterns = {each: pattern for each, (pattern, _) in rivals.items()}
    about = [claim.about(patterns) for claim in telling]
    if name not in patterns or name in about or None in about:
        return
    for claim in (c for c in report.claims if c.about(patterns) == name and not c.is_typed):
        for rival, (_, runs) in rivals.items():
            theirs = _Report(runs, report.split, report.metric)
            if rival != name and any(theirs.tells(claim, q) for q in theirs.right):
                charge(
                    "misreported-figure",
                    f"You print {claim.share.text.strip()} for the {name}. That is the "
                    f"{report.split} {report.metric} of the {rival}; its own is "
                    f"{report.right[0].value:.4f}.",
                    claim.site,
                )


def test_score(run: Run) -> Iterator[Finding]:
    """The detector for a test score that is missing, or replaced by a training score."""
    test = run.test
    if run.is_untraced or run.has_untraced_test:
        return
    if not test.is_known if test else any(network.untrained_use(run)):
        return
    report = _Report([run], "test", "accuracy")
    if test and report.is_shown():
        return
    is_in_progress_line = test and report.shown.lines_with(
        test.accuracy, run.site, slack=test.slack, progress=True
    )
    flattering = [
        claim
        for claim in report.claims
        if {(q.split, q.metric) for q in report.meanings(claim)} == {("training", "accuracy")}
        if claim.split == "test" or not (is_in_progress_line or _shows_validation(report, claim))
    ]
    scored = run.splits.on_training_rows
    if flattering or (scored and not test):
        yield Finding(
            "train-metric-reported",
            "The accuracy that is shown was measured on training rows. The model has seen those, "
            "so the figure overstates how it will do on new ones.",
            scored[-1].site if scored else flattering[-1].site,
        )
    elif not test:
        yield never_tested(run)


def never_tested(run: Run) -> Finding:
    return Finding(
        "test-not-evaluated",
        "Once trained, this model never scores a test set, so there is no estimate of how it "
        "does on rows that played no part in making it.",
        run.site,
    )


def _shows_validation(report: _Report, beside: Claim) -> bool:
    near = (claim for claim in report.claims if claim.line is beside.line)
    return any(q.split == "validation" for claim in near for q in report.meanings(claim))
