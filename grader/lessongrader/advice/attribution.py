"""Shares a stretch of prose out among several questions, which are given by their indices.

Where nothing tells, a paragraph goes to every question that it may answer: a marker who sees too
much loses a moment, and one who sees too little takes marks away.
"""

from collections import Counter
from collections.abc import Sequence

from lessongrader.advice.paragraphs import Paragraph, by_passage, words

Owners = dict[Paragraph, set[int]]

_STEM = 5  # letters
_FEWEST_TERMS = 3
_COMMON = set(words("about after becau befor could every might other shoul their there these"))
_COMMON |= set(words("thing those under until where which while witho would"))


class Topics:
    """Tells questions apart by the terms that only one of them, or its rubric, uses."""

    def __init__(self, texts: Sequence[str]) -> None:
        terms = [_terms(text) for text in texts]
        uses = Counter(term for own in terms for term in own)
        self._terms = [{term for term in own if uses[term] == 1} for own in terms]

    def __len__(self) -> int:
        return len(self._terms)

    def of(self, paragraphs: Sequence[Paragraph]) -> int | None:
        """The question that they are plainly about, if there is one."""
        used = _terms(" ".join(each.text for each in paragraphs))
        counts = Counter({index: len(used & own) for index, own in enumerate(self._terms)})
        (best, most), (_, next_most) = counts.most_common(2)
        return best if most >= max(_FEWEST_TERMS, 2 * next_most + 1) else None

    def narrowed(self, paragraphs: Sequence[Paragraph], possible: set[int]) -> set[int]:
        topic = self.of(paragraphs)
        return {topic} if topic is not None and topic in possible else possible


def _terms(text: str) -> set[str]:
    return {word[:_STEM] for word in words(text) if len(word) >= _STEM} - _COMMON


def numbering(paragraphs: Sequence[Paragraph], count: int) -> dict[Paragraph, int]:
    """The question of each paragraph from the first numbered one on. Empty if that is unclear."""
    numbered = [each for each in paragraphs if each.number and each.number <= count]
    labels = [each for each in numbered if not each.style]
    if not labels:
        labels = [each for each in numbered if each.style == numbered[0].style]
        if len({each.number for each in labels}) < len(labels):
            return {}  # some of them number the points of one answer
    starts = {each: each.number for each in labels}
    found, number = {}, None
    for each in paragraphs:
        if number := starts.get(each, number):
            found[each] = number - 1
    return found


def in_order(paragraphs: Sequence[Paragraph], questions: Sequence[int], topics: Topics) -> Owners:
    """One cell or paragraph for each question, if there are just so many and all fit."""
    # A starter's placeholder that was left in place has a number, and no words of the student's.
    full = [each for each in paragraphs if each.number or (each.is_own and not each.is_heading)]
    for groups in (by_passage(full), [[each] for each in full]):
        if len(groups) != len(questions):
            continue
        pairs = list(zip(groups, questions, strict=True))
        if all(
            group[0].number in (None, question + 1)
            and topics.of(group) in (None, question)
            and all(each.style or each.number in (None, question + 1) for each in group)
            for group, question in pairs
        ):
            return {each: {question} for group, question in pairs for each in group}
    return {}


def among_parts(paragraphs: Sequence[Paragraph], topics: Topics) -> Owners:
    """For the questions of one exercise. Its heading, or the student's name, may go to none."""
    parts = range(len(topics))
    if found := in_order(paragraphs, parts, topics):
        return found
    numbered = numbering(paragraphs, len(parts))
    others = set(parts) - {part for each, part in numbered.items() if each.is_own}
    return {
        each: {numbered[each]} if each in numbered else topics.narrowed([each], others)
        for each in paragraphs
    }
