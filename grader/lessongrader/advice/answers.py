"""Finds figures in the written answers that nothing measured bears out."""

import re
from collections.abc import Iterable, Iterator

from lessongrader.advice.passages import prose
from lessongrader.advice.places import in_cell
from lessongrader.intake.submission import Submission
from lessongrader.judge.claims import Share, metric_in, shares
from lessongrader.judge.context import Context
from lessongrader.judge.findings import KINDS
from lessongrader.judge.runs import Runs
from lessongrader.judge.shown import NAMES_A_SCORE
from lessongrader.result.model import Mistake

_SENTENCE_END = re.compile(r"(?<=[.!?;。])\s+|\n\s*\n")
_OTHER_SEED = 0.02  # the student's own run had other random numbers than the grader's


def disagreements(
    submission: Submission, context: Context, runs: Runs, figures: Iterable[float], task: str
) -> Iterator[Mistake]:
    if not len(runs):
        return
    measured = [*figures, *(share.value for share in shares(task))]
    for run in runs:
        curves = [curve for curve in run.history.values() if curve]
        measured += [value for curve in curves for value in (curve[-1], max(curve), min(curve))]
        if run.test and run.test.is_known:
            measured += [run.test.accuracy if run.task == "classification" else run.test.r2]
    lines = (line for line in context.shown.lines if not line.is_progress)
    printed = [share for line in lines for share in line.shares]
    used = {run.dataset for run in runs}
    for passage in prose(submission):
        for sentence in _SENTENCE_END.split(passage.text):
            quoted = [share for share in shares(sentence) if _reads_as_score(share)]
            is_about_a_score = (
                NAMES_A_SCORE.search(sentence) and metric_in(sentence) != "confidence"
            )
            for share in quoted if is_about_a_score else ():
                known = any(abs(share.value - value) <= _OTHER_SEED for value in measured)
                known = known or any(share.shows(each.value, 0.005) for each in printed)
                if known:
                    continue
                # Only now, since this reads the other data sets.
                others = [context.datasets[name].title for name in context.datasets.keys() - used]
                if not _is_about(others, sentence, share, len(quoted)):
                    kind = KINDS["prose-disagrees"]
                    yield Mistake(
                        id="prose-disagrees",
                        title=kind.title,
                        message=f"The text quotes {share.value * 100:.4g}%, but nothing that this "
                        "file measures or prints comes near that.",
                        fix=kind.fix,
                        **in_cell(submission, passage.cell, passage.line),
                    )
                    return


def _reads_as_score(share: Share) -> bool:
    """Not a split, a rate or a threshold, which are small or round."""
    is_round = share.unit > 0.005 and round(share.value * 100) % 5 == 0
    return 0.6 <= share.value < 1 and not is_round and share.unit > 1e-5


def _is_about(titles: list[str], sentence: str, share: Share, figures: int) -> bool:
    """Whether the figure is quoted for a data set that the file does not use."""
    return any(
        figures > 1 or mention.start() < share.position + 16
        for title in titles
        for mention in re.finditer(rf"(?<![\w-])(?<!fashion ){re.escape(title)}", sentence, re.I)
    )
