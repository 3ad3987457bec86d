"""Tells which stretch of a file belongs to which exercise, by its headings and its models."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from lessongrader.advice.attribution import Owners, Topics, in_order, numbering
from lessongrader.advice.paragraphs import Paragraph, Position, by_passage
from lessongrader.course.catalog import Exercise
from lessongrader.intake.submission import Submission


class Sections:
    """Exercises are given by their indices. `starts` says where each one's first model was made."""

    def __init__(
        self,
        submission: Submission,
        exercises: Sequence[Exercise],
        starts: Mapping[Exercise, Position],
        paragraphs: Sequence[Paragraph],
    ) -> None:
        self._exercises, self._paragraphs = list(exercises), paragraphs
        self._code = [
            (step.cell, row)
            for step in submission.steps
            for row, line in enumerate(step.source.split("\n"), step.first_line)
            if line.strip() and not line.lstrip().startswith("#")
        ]
        self._headings = self._find_headings(starts)
        owners = defaultdict(set, {at: {index} for index, at in self._headings.items()})
        titled = dict(owners)
        # A model that serves two exercises begins no section for the one that has no heading.
        shared = {starts.get(exercises[index]) for index in self._headings}
        for index, each in enumerate(exercises):
            if each in starts and index not in self._headings and starts[each] not in shared:
                around = max((at for at in titled if at < starts[each]), default=None)
                owners[starts[each]] |= {index} | (titled[around] if around else set())
        self._bounds = sorted(owners)
        self._owners = [owners[at] for at in self._bounds] or [set(range(len(exercises)))]

    def at(self, position: Position) -> set[int]:
        return self._owners[max(self._section(position), 0)]

    def owners(self, topics: Topics) -> Owners:
        """Every paragraph gets at least one."""
        labelled = self._labelled()
        found = {each: labelled.get(each) or self.at(each.at) for each in self._paragraphs}
        # By section; -1 is before the first.
        stretches: dict[int, list[Paragraph]] = defaultdict(list)
        closing: list[Paragraph] = []
        for each in self._paragraphs:
            if each not in labelled:
                own = closing if self._is_closing(each) else stretches[self._section(each.at)]
                own.append(each)
        # Answers may all stand at the end, or each above its code, or all at the top.
        found |= self._pooled(closing, found, topics, may_be_in_order=True)
        for section in reversed(range(1, len(self._bounds))):
            if self._bounds[section] not in self._headings.values():
                found |= self._above(stretches[section - 1], self._owners[section], found, topics)
        return found | self._pooled(stretches[-1], found, topics, may_be_in_order=False)

    def _find_headings(self, starts: Mapping[Exercise, Position]) -> dict[int, Position]:
        """For each exercise, the label that opens its code, if it has one."""
        labels = [each for each in self._paragraphs if each.exercise]
        listed = {  # as in a table of contents
            each
            for own in by_passage(labels)
            if len({each.exercise for each in own}) > 1
            for each in own
        }
        opening = defaultdict(list)
        for own, following in self._runs(labels):
            if own not in listed and self._code_before(own.at) < following:
                opening[own.exercise].append(own.at)
        return {
            index: max((at for at in found if at <= starts.get(each, found[0])), default=found[0])
            for index, each in enumerate(self._exercises)
            if (found := opening[each])
        }

    def _runs(self, labels: Sequence[Paragraph]) -> Iterable[tuple[Paragraph, int]]:
        """The first label of each run for one exercise, and how much code precedes the next run."""
        firsts = [
            each
            for n, each in enumerate(labels)
            if not n or each.exercise != labels[n - 1].exercise
        ]
        ends = [*(self._code_before(each.at) for each in firsts[1:]), len(self._code)]
        return zip(firsts, ends, strict=False)

    def _labelled(self) -> Owners:
        """A label holds for the prose that follows it, as far as the next line of code."""
        found, index, code = {}, 0, -1
        for each in self._paragraphs:
            if each.exercise:
                index, code = self._exercises.index(each.exercise), self._code_before(each.at)
            if self._code_before(each.at) == code:
                found[each] = {index}
        return found

    def _pooled(
        self, pool: Sequence[Paragraph], found: Owners, topics: Topics, may_be_in_order: bool
    ) -> Owners:
        """Prose at either end of the file also serves the exercises that have none elsewhere."""
        if not pool:
            return {}
        inside, usual = set(pool), found[pool[0]]
        answered = {i for p in found if p not in inside and self._is_answer(p) for i in found[p]}
        possible = usual | (set(range(len(topics))) - answered)
        numbered = numbering(pool, len(topics))
        if len(set(numbered.values())) < 2:
            numbered = {}
        # Unless every exercise has code and no answer, the paragraphs may all be the last one's.
        may_be_in_order &= not numbered and len(topics) == len(
            possible & set().union(*self._owners)
        )
        if may_be_in_order and (own := in_order(pool, sorted(possible), topics)):
            return own
        fits = possible >= set(numbered.values())
        is_worded = any(each.number and not each.style for each in pool)
        # The numbers may also be those of one exercise's questions, or of an answer's sentences.
        several = {index for index in possible if len(self._exercises[index].questions) > 1}
        rivals = several or (set() if fits or is_worded else usual)
        owners: Owners = {}
        for each in pool:
            if each in numbered:
                meant = {numbered[each]} if fits or not several else set()
                owners[each] = topics.narrowed([each], meant | rivals)
            elif numbered:
                owners[each] = (possible - set(numbered.values())) or usual
            elif (topic := topics.of([each])) is not None and topic not in possible:
                owners[each] = possible | {topic}
            else:
                owners[each] = topics.narrowed([each], possible)
        return owners

    def _above(
        self, stretch: Sequence[Paragraph], below: set[int], found: Owners, topics: Topics
    ) -> Owners:
        """Prose between two models answers the first, unless it may be meant for the second."""
        answered = {index for p in found if self._is_answer(p) for index in self._surely(p, found)}
        owners: Owners = {}
        for passage in by_passage(stretch):
            if topics.of(passage) in below or below - answered:
                owners |= dict.fromkeys(
                    passage, topics.narrowed(passage, found[passage[0]] | below)
                )
        return owners

    def _surely(self, paragraph: Paragraph, found: Owners) -> set[int]:
        """Shared prose counts for nobody, except at the end for the exercise that it follows."""
        owners = found[paragraph]
        if len(owners) == 1:
            return owners
        return owners & self.at(paragraph.at) if self._is_closing(paragraph) else set()

    def _is_answer(self, paragraph: Paragraph) -> bool:
        """Whether it stands on its own. A comment beside or right above code describes it."""
        index = self._code_before(paragraph.at)
        after = paragraph.passage.cell, paragraph.line + len(paragraph.lines)
        is_attached = index < len(self._code) and self._code[index] <= after
        return paragraph.is_own and not paragraph.is_heading and not is_attached

    def _is_closing(self, paragraph: Paragraph) -> bool:
        return self._code_before(paragraph.at) == len(self._code)

    def _section(self, position: Position) -> int:
        return bisect_right(self._bounds, position) - 1

    def _code_before(self, position: Position) -> int:
        return bisect_left(self._code, position)
