"""Reads what a printed figure is said to be: the words, row, column and heading around it.

Labels come in any language. One that cannot be read says nothing, and accuses nobody.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lessongrader.evidence.records import Site

_NUMBER = re.compile(r"(?<![\d.])(\d{0,3}[.,]\d{1,20}|\d{1,3})(?:e([+-]\d\d?))?(?!\d)( ?%)?")
_SPREAD_IN_PERCENT = re.compile(r" ?\(?(?:±|\+/?-) ?[\d.,]+\)? ?%")  # the sign in "95 ± 4 %"
_RULE = re.compile(r"[│┃|\t]")
_CELL = re.compile(r"[^\s│┃|]+(?: [^\s│┃|]+)*")
_BREAK = re.compile(r"[,;|│/]")
_SPLITS = {
    "test": r"test|prueba|тест|测试|測試|テスト|테스트",
    "validation": r"(?<![a-z])val(?![a-z])|valid|валид|验证|驗證|検証|검증",
    "training": r"train(?!\w* (?:time|sec))|entrena|entra[iî]n|trein|обуч|训练|訓練|훈련",
}
_METRICS = {
    "accuracy": r"(?<![a-z])acc|acur|exact|genau|точн|准确|精度|정확",
    "F1": r"(?<![a-z])f-?1|f-(?:score|measure)",
    "loss": r"loss|p[eé]rdida|perte|verlust|потер|损失",
    "confidence": r"confi|probab|sure|certain",
    "other": r"(?<![a-z])auc|recall|support|(?<![a-z])std|time|second",
}
_VARIANTS = r"macro|weighted|best|max|highest|min(?![a-z])|worst"
_NEARBY = 30  # lines above a figure that may hold its column's name or its heading
_MOST_COVERED = 0.3  # of all values from 0 to 1, by figures under one label


@dataclass(frozen=True)
class Share:
    """A number that reads as a fraction or a percentage, to two digits or more."""

    value: float
    unit: float  # of its last digit
    position: int
    text: str

    def shows(self, exact: float, slack: float = 1e-6) -> bool:
        """Rounded or cut off."""
        return -self.unit / 2 - slack <= exact - self.value < self.unit + slack


def shares(text: str) -> Iterator[Share]:
    for found in _NUMBER.finditer(text):
        digits, power = found[1].replace(",", "."), 10.0 ** int(found[2] or 0)
        value, unit = float(digits) * power, 10.0 ** -len(digits.partition(".")[2]) * power
        if found[3] or _SPREAD_IN_PERCENT.match(text, found.end()) or (value > 1 and unit < 1):
            yield Share(value / 100, unit / 100, found.start(), found[0])
        if value <= 1 and unit < 1:  # Python prints round(0.803, 2) as 0.8
            yield Share(value, min(unit, 0.01), found.start(), found[0])


@dataclass(frozen=True)
class Line:
    step: int
    text: str
    is_progress: bool  # written by a library, not by the student
    is_caption: bool = False

    @cached_property
    def shares(self) -> list[Share]:
        return list(shares(self.text))

    @cached_property
    def words(self) -> str:
        """The text without its fractions."""
        return re.sub(r"(?<![\d,])\d*\.\d+|\b0,\d+", " ", self.text)


def named(patterns: Mapping[str, str], *labels: str) -> str | None:
    """What the first label that names anything names. None if that is more than one thing."""
    for label in labels:
        if found := [name for name, rule in patterns.items() if re.search(rule, label, re.I)]:
            return found[0] if len(found) == 1 else None
    return None


def metric_in(text: str) -> str | None:
    return named(_METRICS, text)


@dataclass(frozen=True)
class Claim:
    line: Line
    share: Share
    label: str  # the words next to it
    column: str
    row: str  # the words that open its line
    headings: tuple[str, ...]  # the lines above it that hold no figure, nearest first
    site: Site
    is_typed: bool  # it stands just so in the source

    @property
    def _closing(self) -> str:
        """The words after the only figure of a line, as in "7 with 99% confidence"."""
        is_only = len({share.position for share in self.line.shares}) == 1
        return (
            _BREAK.split(self.line.text[self.share.position + len(self.share.text) :])[0]
            if is_only
            else ""
        )

    @property
    def metric(self) -> str | None:
        return named(_METRICS, self.label, self.column, self._closing)

    @property
    def split(self) -> str | None:
        return named(_SPLITS, self.label, self.column, self.row)

    @property
    def is_qualified(self) -> bool:
        """Whether the label says that it is a variant of its metric, such as the macro average."""
        return bool(re.search(_VARIANTS, f"{self.label} {self.column}", re.I))

    def about(self, models: Mapping[str, str]) -> str | None:
        """Which of these models, each given with a pattern for its names, it is shown for."""
        return named(models, self.label, self.column, self.row, self.line.words, *self.headings)


def read(
    lines: Sequence[Line],
    origins: Mapping[int, list[tuple[str, Site, bool]]],
    most_covered: float = _MOST_COVERED,
) -> list[Claim]:
    """`origins` holds, by step, each piece of text with its place and whether it is a literal."""
    groups: dict[object, list[Claim]] = defaultdict(list)
    for at, line in enumerate(lines):
        if line.is_progress or not line.shares:
            continue
        near = () if line.is_caption else lines[max(0, at - _NEARBY) : at]
        above = [each.text for each in reversed(near) if each.step == line.step and not each.shares]
        row = line.text[: line.shares[0].position]
        for share in line.shares:
            column = next(filter(None, (_column(each, line, share) for each in above[:4])), "")
            if column == "precision" and any("recall" in each for each in above[:4]):
                continue  # a classification report; elsewhere the word may mean accuracy
            pieces = origins.get(line.step, ())
            found = (
                p for p in pieces if share.text in p[0] and (p[0] in line.text or line.text in p[0])
            )
            _, site, is_typed = next(found, ("", Site(step=line.step, running=line.step), False))
            label = _label(line, share)
            claim = Claim(line, share, label, column, row, tuple(above), site, is_typed)
            groups[line.step, label.strip(), column, share.unit].append(claim)
    # A list of every hundredth holds the right value, and says nothing.
    return [
        claim
        for group in groups.values()
        if len({each.share.value for each in group}) * group[0].share.unit < most_covered
        for claim in group
    ]


def _label(line: Line, share: Share) -> str:
    """The words before a figure; or after it, in a line that opens with a figure."""
    ends = [0, *(s.position + len(s.text) for s in line.shares if s.position < share.position)]
    if re.search(r"[^\W\d]", line.text[: line.shares[0].position]):
        return line.text[ends[-1] : share.position]
    following = (s.position for s in line.shares if s.position > share.position)
    return _BREAK.split(line.text[share.position + len(share.text) : next(following, None)])[0]


def _column(header: str, line: Line, share: Share) -> str:
    """The cell of `header` over a figure, by the rules between cells or by alignment."""
    cells = _RULE.split(header)
    if not re.search(r"[^\W\d]", header):
        return ""
    if len(cells) == len(_RULE.split(line.text)) > 1:
        return cells[len(_RULE.findall(line.text[: share.position]))].strip()
    start, end = share.position, share.position + len(share.text)
    aligned = (
        cell[0] for cell in _CELL.finditer(header) if start == cell.start() or end == cell.end()
    )
    return next(aligned, "")
