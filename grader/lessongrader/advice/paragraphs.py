"""Cuts a student's prose into paragraphs, and reads the labels that say what each one answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from lessongrader.course.catalog import Exercise
from lessongrader.course.starter import starter_script
from lessongrader.intake.submission import Passage

Position = tuple[int, int]  # cell and line

_EXERCISE = (
    r"exercise|ex|problem|ejercicio|exerc[ií]cio|exercice|esercizio|aufgabe|übung|задание|练习"
)
_QUESTION = (
    r"question|answer|pregunta|respuesta|réponse|frage|antwort|domanda|risposta|questão|resposta"
    r"|vraag|antwoord|вопрос|ответ|问题|第"
)
_NUMBER = re.compile(
    rf"""(?P<style>[^\w]{{0,12}})(?:
          (?P<exercise>{_EXERCISE})[ .#]{{0,3}}
        | (?P<question>(?:(?:your\ |my\ )?answer\ to\ )?(?:{_QUESTION})[ .#]{{0,3}} | [qa])
    )?(?P<number>\d{{1,2}})(?![.,]?\d)(?P<after>[.):\u3001\uff0e\uff09]|[ *]*$)?""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")
_FILLER = re.compile(rf"\d+|a|an|the|to|my|your|task|part|q\d*|{_EXERCISE}|{_QUESTION}")
_LABEL_END = re.compile(r":| [-\u2013\u2014] |\(")
_QUOTED_WORDS = 7  # of a question's first, which are enough to know it by
_LONGEST_LABEL = 300  # characters
_MOST_LINES = 20_000  # further passages are kept whole, and not searched for labels


@dataclass(eq=False)
class Paragraph:
    passage: Passage
    line: int
    exercise: Exercise | None = None  # the one that its first line names, numbers or quotes
    number: int | None = None  # of a question
    style: str = ""  # of a bare number such as `2.`; empty for one such as `Question 2`
    lines: list[str] = field(default_factory=list)  # less the starter's

    @property
    def at(self) -> Position:
        return self.passage.cell, self.line

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()

    @property
    def is_own(self) -> bool:
        return any(map(_WORD.search, self.lines))

    @property
    def is_heading(self) -> bool:
        return self.text.startswith("#") and "\n" not in self.text


def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def by_passage(paragraphs: Sequence[Paragraph]) -> list[list[Paragraph]]:
    return [list(own) for _, own in groupby(paragraphs, lambda each: id(each.passage))]


def paragraphs(passages: Sequence[Passage], exercises: Sequence[Exercise]) -> list[Paragraph]:
    reader = _Reader(exercises)
    found, lines = [], 0
    for passage in passages:
        lines += passage.text.count("\n") + 1
        if lines > _MOST_LINES:
            found.append(Paragraph(passage, passage.line, lines=[passage.text]))
            continue
        own = list(reader.paragraphs(passage))
        if not any(each.is_own for each in own) and sum(bool(each.number) for each in own) > 1:
            for each in own:  # the task's list of questions, which labels nothing that follows it
                each.number = None
        found += own
    return found


class _Reader:
    def __init__(self, exercises: Sequence[Exercise]) -> None:
        self._exercises = exercises
        self._given = set(map(words, starter_script(exercises).splitlines())) - {()}
        self._titles = {
            _key(title): each
            for each in exercises
            for title in (each.name, each.title, each.title.partition(":")[0])
        }
        self._questions = [
            (" ".join(words(question.text)[:_QUOTED_WORDS]), each, number)
            for each in exercises
            for number, question in enumerate(each.questions, 1)
        ]

    def paragraphs(self, passage: Passage) -> Iterator[Paragraph]:
        current, is_ended = None, True
        for row, line in enumerate(passage.text.split("\n"), passage.line):
            new = self._labelled(Paragraph(passage, row), line[:_LONGEST_LABEL])
            if current is None or (line.strip() and (is_ended or new.exercise or new.number)):
                current = new
                yield current
            if words(line) not in self._given:
                current.lines.append(line)
            is_ended = not line.strip()

    def _labelled(self, paragraph: Paragraph, line: str) -> Paragraph:
        if (label := _NUMBER.match(line)) and (number := int(label["number"])):
            if label["exercise"] and 1 < len(self._exercises) >= number:
                paragraph.exercise = self._exercises[number - 1]
            elif label["exercise"] or label["question"]:
                paragraph.number = number
            elif label["after"] is not None:
                paragraph.number, paragraph.style = number, f"{label['style']}n{label['after']}"
        for title in (line, *_LABEL_END.split(line, maxsplit=2)[:2]):
            if named := _key(title) and self._titles.get(_key(title)):
                paragraph.exercise, paragraph.number = named, None
            if _key(title) and title is not line:
                break  # only `Exercise 2:` and the like may stand before a title
        said = " ".join(words(line))
        for opening, exercise, number in self._questions:
            if opening in said:
                paragraph.exercise, paragraph.number, paragraph.style = exercise, number, ""
        if paragraph.exercise and len(paragraph.exercise.questions) == 1:
            paragraph.number = None
        return paragraph


def _key(title: str) -> tuple[str, ...]:
    return tuple(word for word in words(title) if not _FILLER.fullmatch(word))
