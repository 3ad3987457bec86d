"""Finds the written answers. They are never scored here: they await the instructor."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from lessongrader.advice.attribution import Topics, among_parts
from lessongrader.advice.paragraphs import Paragraph, Position, paragraphs
from lessongrader.advice.places import in_cell
from lessongrader.advice.sections import Sections
from lessongrader.course.catalog import Exercise
from lessongrader.intake.submission import Passage, Submission
from lessongrader.result.model import SHORT_PROSE, Answer, Output, Prose

Served = set[tuple[int, int | None]]  # exercises, each with a part, or with None for the whole


def prose(submission: Submission) -> list[Passage]:
    """Without the short comments, most of which label code."""
    return [
        passage
        for passage in submission.passages
        if passage.kind == "markdown" or len(passage.text.encode()) >= SHORT_PROSE
    ]


def find_answers(
    submission: Submission,
    exercises: Sequence[Exercise],
    starts: Mapping[Exercise, Position],
    outputs: Mapping[int, Sequence[Output]],
) -> dict[Exercise, Answer]:
    """All of the student's own prose goes to some exercise, and none of the starter's.

    `starts` says where each exercise's first model was made, and `outputs` what each step showed.
    """
    found = paragraphs(submission.passages, exercises)
    sections = Sections(submission, exercises, starts, found)
    topics = Topics([" ".join((e.title, e.question.text, *e.settings.rubric)) for e in exercises])
    owners = sections.owners(topics) if len(exercises) > 1 else {each: {0} for each in found}
    shares = [[p for p in found if index in owners[p]] for index in range(len(exercises))]
    served: dict[Paragraph, Served] = {
        each: {(index, None) for index in owners[each]} for each in found
    }
    for index, (exercise, own) in enumerate(zip(exercises, shares, strict=True)):
        if len(exercise.questions) > 1:
            for each, parts in among_parts(own, _topics_of_parts(exercise)).items():
                served[each] |= {(index, part) for part in parts}
    passages = _joined(submission, found, served)
    drawn_in = [
        sections.at((step.cell, step.first_line))
        for number, step in enumerate(submission.steps)
        for output in outputs.get(number, ())
        if output.kind == "image"
    ]

    def answer(index: int, exercise: Exercise) -> Answer:
        def of(part: int | None) -> list[Prose]:
            return [passage for passage, own in passages if (index, part) in own]

        parts = [
            Answer(question=each.text, max_points=each.points, rubric=(), passages=of(part))
            for part, each in enumerate(exercise.questions)
        ]
        return Answer(
            question=exercise.question.text,
            max_points=exercise.question.points,
            rubric=exercise.settings.rubric,
            passages=of(None),
            parts=parts if len(parts) > 1 else (),
            plots=[number for number, own in enumerate(drawn_in) if index in own],
        )

    return {each: answer(index, each) for index, each in enumerate(exercises)}


def _topics_of_parts(exercise: Exercise) -> Topics:
    rubric = exercise.settings.rubric
    return Topics(
        [
            " ".join([each.text, *(item for item in rubric if item.startswith(f"{number}."))])
            for number, each in enumerate(exercise.questions, 1)
        ]
    )


def _joined(
    submission: Submission, found: Sequence[Paragraph], served: Mapping[Paragraph, Served]
) -> list[tuple[Prose, Served]]:
    """Neighbours in a passage that serve the same questions are one piece of prose again."""
    joined = []
    own = (each for each in found if each.is_own)
    for (_, questions), group in groupby(own, lambda each: (id(each.passage), served[each])):
        first, *others = group
        text = "\n".join(line for each in (first, *others) for line in each.lines).strip()
        kind = first.passage.kind
        joined.append((Prose(text=text, kind=kind, **in_cell(submission, *first.at)), questions))
    return joined
