"""What the run printed and plotted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lessongrader.evidence.model import Evidence
from lessongrader.evidence.records import Captioned, Plotted, Site

_PROGRESS = re.compile(r"^\s*\d+/\w+ .{0,80}s/step")
_NUMBER = re.compile(r"(?<![\d.])(\d{0,3}[.,]\d{1,20}|\d{1,3})(?:e([+-]\d\d?))?(?!\d)( ?%)?")
# Pictures are captioned with confidences, one of which may equal a score by chance.
_NAMES_A_SCORE = re.compile(r"(?i)acc|acur|f1|score|test|exact|pr[eé]cis|genau|точн|准确|精度")
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Share:
    """A number that reads as a fraction or a percentage, to two digits or more."""

    value: float
    unit: float  # of its last digit
    position: int

    def shows(self, exact: float, slack: float = 1e-6) -> bool:
        """Rounded or cut off."""
        return -self.unit / 2 - slack <= exact - self.value < self.unit + slack


def shares(text: str) -> Iterator[Share]:
    for found in _NUMBER.finditer(text):
        digits, power = found[1].replace(",", "."), 10.0 ** int(found[2] or 0)
        value, unit = float(digits) * power, 10.0 ** -len(digits.partition(".")[2]) * power
        if found[3] or (value > 1 and unit < 1):
            yield Share(value / 100, unit / 100, found.start())
        if value <= 1 and unit < 1:  # Python prints round(0.803, 2) as 0.8
            yield Share(value, min(unit, 0.01), found.start())


@dataclass(frozen=True)
class Line:
    step: int
    text: str
    is_progress: bool  # written by Keras, not by the student
    is_caption: bool = False

    @cached_property
    def shares(self) -> list[Share]:
        return list(shares(self.text))


class Shown:
    def __init__(self, evidence: Evidence) -> None:
        self._plots = evidence.of(Plotted)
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

    def lines_with(
        self, share: float, since: Site, *, slack: float = 1e-6, progress: bool = False
    ) -> list[Line]:
        """The student's own lines that show a fraction, or with `progress` those of `evaluate`."""
        return [
            line
            for line in self.lines
            if line.step >= since.running and line.is_progress == progress
            if not (progress and " val_" in line.text)
            if not line.is_caption or _NAMES_A_SCORE.search(line.text)
            if any(number.shows(share, slack) for number in line.shares)
        ]

    def has(self, share: float, since: Site, slack: float = 1e-6) -> bool:
        """Whether a fraction was printed or plotted, as it is or as a percentage."""
        return bool(self.lines_with(share, since, slack=slack)) or any(
            (np.abs(plot.values / scale - share) <= 5e-4 + slack).any()
            for plot in self._plots
            if plot.site.running >= since.running and len(plot.values) <= 30
            for scale in (1, 100)
        )

    def has_shares(self, since: Site) -> bool:
        """Whether any fraction was shown, for when the right one cannot be worked out."""
        printed = (line for line in self.lines if not line.is_progress and line.shares)
        steps = [*(line.step for line in printed), *(plot.site.running for plot in self._plots)]
        return any(step >= since.running for step in steps)

    def has_count(self, count: int) -> bool:
        """Whether a whole number was printed, with or without separators."""
        pattern = re.compile(rf"(?<![\d.]){count}(?!\d)")
        grouped = re.compile(
            r"(?<!\d)" + r"[,._ '\u00a0\u202f]".join(f"{count:,}".split(",")) + r"(?!\d)"
        )
        return any(pattern.search(line.text) or grouped.search(line.text) for line in self.lines)

    def plot_of(self, curve: Sequence[float]) -> Site | None:
        """Where a curve was plotted: whole or nearly so, as it is or as a percentage."""
        wanted = np.asarray(curve, np.float64)
        for plot in self._plots if len(wanted) else ():
            size = min(len(wanted), len(plot.values))
            if 2 * size < len(wanted):
                continue
            for ends in (slice(size), slice(-size, None)):
                drawn, true = plot.values[ends], wanted[ends]
                if any(np.allclose(drawn / scale, true, 1e-3, 1e-4, True) for scale in (1, 100)):
                    return plot.site
            if len(drawn) > 20 and _smooths(drawn, true):
                return plot.site
        return None


def _smooths(drawn: np.ndarray, true: np.ndarray) -> bool:
    """Whether a line is a moving average of a curve, trailing or centred."""
    for window in (3, 5, 7, 10, 15, 20):
        average = np.convolve(true, np.ones(window) / window, "valid")[-5:]
        ends = (drawn[-5:], drawn[~np.isnan(drawn)][-5:], drawn[: -(window // 2)][-5:])
        if any(len(end) == len(average) and np.allclose(end, average, 1e-5) for end in ends):
            return True
    return False
