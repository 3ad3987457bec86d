"""What was recorded of a run, in the terms that checks use."""

import json
from collections.abc import Iterator

from lessongrader.advice.failures import Failures
from lessongrader.advice.places import place
from lessongrader.evidence.records import Event, Load, Probe, Rows, Site, Unobserved
from lessongrader.intake.submission import Submission
from lessongrader.judge.context import Context
from lessongrader.judge.run import Run
from lessongrader.judge.runs import find_runs
from lessongrader.judge.scores import Score
from lessongrader.report.text import plain
from lessongrader.run.limits import Limits

Facts = Iterator[tuple[str, object]]

_LONGEST = 400


def describe(submission: Submission, context: Context, probes: bool) -> str:
    def at(site: Site) -> str:
        return "cell {cell}, line {line}".format_map(place(submission, site))

    evidence, runs = context.evidence, find_runs(context)
    sections = {"File": _file(submission, context)}
    for number, run in enumerate(runs, 1):
        sections[f"{run.model.framework.title()} run {number}, {at(run.site)}"] = _run(run)
    for number, estimator in enumerate(runs.estimators, 1):
        sections[f"{estimator.shape} {number}, {at(estimator.site)}"] = _outcome(estimator)
    for probe in evidence.of(Probe) if probes else ():
        sections[f"{probe.name} of {probe.exercise}"] = _probe(probe)
    for number, unseen in enumerate(evidence.of(Unobserved), 1):
        sections[f"Not followed {number}, {at(unseen.site)}"] = _unseen(unseen)
    return "\n\n".join(
        "\n".join([_line(title), *(f"  {name:<13}{_line(value)}" for name, value in facts)])
        for title, facts in sections.items()
    )


def _line(value: object) -> str:
    text = plain(str(value)).replace("\n", " ")
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."


def _file(submission: Submission, context: Context) -> Facts:
    evidence = context.evidence
    yield "name", submission.name
    yield "loads", ", ".join(dict.fromkeys(load.dataset for load in evidence.of(Load))) or "nothing"
    yield "prints", f"{sum(not line.is_progress for line in context.shown.lines)} lines"
    yield "records", len(evidence.of(Event))
    for problem in Failures(submission, evidence, Limits()).problems():
        where = f"cell {problem.cell}, line {problem.line}: " if problem.line else ""
        yield "problem", where + problem.message


def _run(run: Run) -> Facts:
    yield "layers", ", ".join(run.layers)
    yield "hidden", f"{run.hidden}, {run.parameters:,} parameters in all"
    yield "training", f"{run.epochs} epochs by {run.how}, {run.optimizer}, {run.loss}"
    yield "stopping", f"stops early: {run.stops_early}, best weights: {run.restores_best}"
    yield "curves", ", ".join(run.history)
    yield "plotted", ", ".join(run.plotted) or "none"
    yield "saved as", ", ".join(s.suffix for s in run.stored if s.how == "save") or "nothing"
    yield "validation", _score(run.validation)
    yield from _outcome(run)


def _outcome(run: Run) -> Facts:
    yield "trained on", _rows(run.train) if run.train else "batches that were not seen"
    yield "test", _score(run.test)
    if (search := run.search).candidates() > 1 or search.folds > 1:
        yield "search", f"{search.candidates()} settings, {search.folds} folds"
    for mistake in run.mistakes:
        yield "mistake", f"{mistake.id}: {mistake.message}"


def _rows(rows: Rows) -> str:
    source = f"of {rows.dataset}" if rows.dataset else "of no registered data set"
    strangers = (rows.ids < 0).sum() if rows.dataset else 0
    source += f" ({strangers:,} not in it)" if strangers else ""
    spread = f"from {rows.spread.low:.3g} to {rows.spread.high:.3g}"
    replay = ", scaled in a way that cannot be replayed" * bool(rows.dataset and not rows.scaling)
    return f"{len(rows.ids):,} rows {source}, shape {rows.shape}, {spread}{replay}"


def _score(score: Score | None) -> str:
    if score is None:
        return "none"
    if not score.is_known:
        return f"{_rows(score.rows)}; score unknown"
    trust = "verified" if score.verified else "unverified"
    if score.task != "classification":
        errors = ", ".join(f"{name} {value:.5g}" for name, value in score.errors().items())
        return f"{_rows(score.rows)}; {errors}, {trust}"
    return f"{_rows(score.rows)}; accuracy {score.accuracy:.4f}, {trust}"


def _probe(probe: Probe) -> Facts:
    if probe.error:
        yield "error", probe.error.strip().rpartition("\n")[2]
    else:
        yield "value", json.dumps(probe.value, ensure_ascii=False)


def _unseen(unseen: Unobserved) -> Facts:
    yield unseen.why, unseen.detail
