"""What the run printed and plotted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Captioned, Plotted, Printed, Site
from lessongrader.judge import claims
from lessongrader.judge.claims import Claim, Line

_PROGRESS = re.compile(r"^\s*\d+/\w+ .{0,80}s/step|.{0,200}\d+/\d+ \[\d+:\d+<")
# Pictures are captioned with confidences, one of which may equal a score by chance.
NAMES_A_SCORE = re.compile(r"(?i)acc|acur|f1|score|test|exact|pr[eé]cis|genau|точн|准确|精度")
_ERROR = re.compile(r"(?i)mae|mse|r²|r2")
_LONGEST_LINE = 2000
_MOST_LINES = 3000  # of a step, from each end, in which claims are read
_LONGEST_SUMMARY = 30  # plotted values; a longer series is a curve


class Shown:
    def __init__(self, evidence: Evidence) -> None:
        self._printed = evidence.of(Printed)
        self.plots = evidence.of(Plotted)
        self.lines = [
            Line(step, text[:_LONGEST_LINE], bool(_PROGRESS.match(text)))
            for step, outputs in sorted(evidence.outputs.items())
            for output in outputs
            if output.kind == "text"
            for text in output.text.splitlines()
        ]
        self.lines += [
            Line(each.site.running, text, is_progress=False, is_caption=True)
            for each in evidence.of(Captioned)
            for text in each.text.splitlines()
        ]

    @cached_property
    def origins(self) -> dict[int, list[tuple[str, Site, bool]]]:
        origins = defaultdict(list)
        for each in self._printed:
            origins[each.site.running].append((each.text, each.site, each.is_literal))
        return origins

    @cached_property
    def read_lines(self) -> list[Line]:
        """Those in which figures are looked for."""
        by_step = defaultdict(list)
        for line in self.lines:
            if not line.is_caption or NAMES_A_SCORE.search(line.text) or _ERROR.search(line.text):
                by_step[line.step].append(line)
        return [
            line
            for lines in by_step.values()
            for line in (*lines[:_MOST_LINES], *lines[_MOST_LINES:][-_MOST_LINES:])
        ]

    @cached_property
    def _claims(self) -> list[Claim]:
        return claims.read(self.read_lines, self.origins)

    def claims(self, since: Site) -> list[Claim]:
        """The student's own figures, each with what it is said to be."""
        return [claim for claim in self._claims if claim.line.step >= since.running]

    def lines_with(
        self, share: float, since: Site, *, slack: float = 1e-6, progress: bool = False
    ) -> list[Line]:
        """The student's own lines that show a fraction, or with `progress` those of `evaluate`."""
        if not progress:
            showing = (c for c in self.claims(since) if c.share.shows(share, slack))
            return list(dict.fromkeys(claim.line for claim in showing if not claim.is_typed))
        return [
            line
            for line in self.lines
            if line.is_progress and line.step >= since.running and " val_" not in line.text
            if any(number.shows(share, slack) for number in line.shares)
        ]

    def has(self, share: float, since: Site, slack: float = 1e-6) -> bool:
        """Whether a fraction was printed or plotted, as it is or as a percentage."""
        return bool(self.lines_with(share, since, slack=slack)) or self.plots_value(
            share, since, slack
        )

    def plots_value(
        self, share: float, since: Site, slack: float = 1e-6, curves: Iterable[Sequence[float]] = ()
    ) -> bool:
        """A point of one of these `curves` may equal it by chance, and does not count."""
        holding = [
            plot.values
            for plot in self.plots
            if plot.site.running >= since.running and len(plot.values) <= _LONGEST_SUMMARY
            if any(
                (np.abs(plot.values / scale - share) <= 5e-4 + slack).any() for scale in (1, 100)
            )
        ]
        for curve in curves if holding else ():
            holding = [values for values in holding if not _draws(values, np.asarray(curve))]
        return bool(holding)

    def has_shares(self, since: Site) -> bool:
        """Whether any fraction was shown, for when the right one cannot be worked out."""
        printed = (line for line in self.lines if not line.is_progress and line.shares)
        steps = [*(line.step for line in printed), *(plot.site.running for plot in self.plots)]
        return any(step >= since.running for step in steps)

    def has_count(self, count: int) -> bool:
        """Whether a whole number was printed, with or without separators."""
        pattern = re.compile(rf"(?<![\d.]){count}(?!\d)")
        grouped = re.compile(
            r"(?<!\d)" + r"[,._ '\u00a0\u202f]".join(f"{count:,}".split(",")) + r"(?!\d)"
        )
        return any(pattern.search(line.text) or grouped.search(line.text) for line in self.lines)

    def plots_of(self, curve: Sequence[float], among: Sequence[Plotted]) -> list[Plotted]:
        """Where a curve was plotted: whole or nearly so, as it is or as a percentage."""
        wanted = np.asarray(curve, np.float64)
        return [plot for plot in among if len(wanted) and _draws(plot.values, wanted)]

    def plot_of(self, curve: Sequence[float]) -> Site | None:
        return next((plot.site for plot in self.plots_of(curve, self.plots)), None)


def _draws(values: np.ndarray, curve: np.ndarray) -> bool:
    size = min(len(curve), len(values))
    if 2 * size < len(curve):
        return False
    for ends in (slice(size), slice(-size, None)):
        drawn, true = values[ends], curve[ends]
        if any(np.allclose(drawn / scale, true, 1e-3, 1e-4, True) for scale in (1, 100)):
            return True
    return len(drawn) > 20 and _smooths(drawn, true)


def _smooths(drawn: np.ndarray, true: np.ndarray) -> bool:
    """Whether a line is a moving average of a curve, trailing or centred."""
    for window in (3, 5, 7, 10, 15, 20):
        average = np.convolve(true, np.ones(window) / window, "valid")[-5:]
        ends = (drawn[-5:], drawn[~np.isnan(drawn)][-5:], drawn[: -(window // 2)][-5:])
        if any(len(end) == len(average) and np.allclose(end, average, 1e-5) for end in ends):
            return True
    return False
