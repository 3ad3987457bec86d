"""Which of a student's prose and plots each question is shown. No code is run."""

import json
import random
import re

import pytest

from lessongrader.advice.passages import find_answers
from lessongrader.course.catalog import Course
from lessongrader.course.model_answer import model_answer
from lessongrader.course.starter import starter_notebook, starter_script
from lessongrader.intake.ipynb import read_notebook
from lessongrader.intake.script import read_script
from lessongrader.result.model import Output

COURSE = Course()
LESSON = COURSE.assignment("deep-learning").exercises
CONCEPTS = COURSE.assignment("concepts").exercises
CODE = ["curves.fit()", "depths.fit()", "booster.fit()"]
# In Spanish, so that no term of a rubric tells them apart.
A, B, C = ANSWERS = [
    "ALFA: la pérdida de validación sube mientras la otra baja.",
    "BRAVO: ninguna gana, porque cinco columnas no dan para tanto.",
    "CHARLIE: los árboles, que tardan mucho menos en ajustarse.",
]
FIVE = [f"{word}, dicho con mis propias palabras." for word in ("UNO", "DOS", "TRES", "CUA", "CIN")]


def notebook(*cells):
    """A cell with a call in it is code."""
    kinds = ["code" if "()" in cell else "markdown" for cell in cells]
    stored = [{"cell_type": kind, "source": cell} for kind, cell in zip(kinds, cells, strict=True)]
    return read_notebook("work.ipynb", json.dumps({"cells": stored}).encode())


def script(*cells):
    blocks = [cell if "()" in cell else re.sub("(?m)^", "# ", cell) for cell in cells]
    return read_script("work.py", "\n\n".join(blocks).encode())


def answers(work, exercises=LESSON, outputs=None):
    fits = [(step.cell, step.first_line) for step in work.steps if ".fit()" in step.source]
    starts = dict(zip(exercises, fits, strict=False))
    return list(find_answers(work, exercises, starts, outputs or {}).values())


def shown(found):
    """The capital words under each question."""
    texts = [" ".join(passage.text for passage in each.passages) for each in found]
    return [" ".join(re.findall(r"\b[A-Z]{3,}\b", text)) for text in texts]


def below(answers):
    return [cell for pair in zip(CODE, answers, strict=True) for cell in pair]


def above(answers):
    return [cell for pair in zip(answers, CODE, strict=True) for cell in pair]


LAYOUTS = {
    "below its code": below(ANSWERS),
    "above its code, under a title": above(
        [f"## {e.title}\n\n{answer}" for e, answer in zip(LESSON, ANSWERS, strict=True)]
    ),
    "above its code, under a number": above([f"Ejercicio {n + 1}\n{ANSWERS[n]}" for n in range(3)]),
    "at the end, a cell each": [*CODE, *ANSWERS],
    "at the end, a paragraph each": [*CODE, "## Respuestas\n\n" + "\n\n".join(ANSWERS)],
    "at the end, numbered": [*CODE, f"1. {A}\n2. {B}\n3. {C}"],
    "at the end, out of order": [*CODE, f"**Q3** {C}", f"**Q1** {A}", f"**Q2** {B}"],
    "at the end, by name": [*CODE, f"Duel: {C}\nTraining curves: {A}\ndepth-vs-width: {B}"],
    "at the top, numbered": [f"1) {A}\n2) {B}\n3) {C}", *CODE],
    "after a table of contents": ["\n".join(f"- {e.title}" for e in LESSON), *below(ANSWERS)],
    "a subheading that is another's title": [
        *("# Training curves", CODE[0], A, "# Depth against width", CODE[1], B),
        *("# The duel", CODE[2], "## Training curves", "plot()", C),
    ],
    "short": below(["ALFA sube.", "BRAVO no.", "CHARLIE sí."]),
}


@pytest.mark.parametrize("kind", [notebook, script])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_question_is_shown_its_own_answer_alone(kind, layout):
    assert shown(answers(kind(*LAYOUTS[layout]))) == ["ALFA", "BRAVO", "CHARLIE"]


def test_numbered_sentences_are_not_taken_from_the_last_answer():
    work = notebook(*below([A, B, "1. UNO es mejor.\n2. DOS es simple.\n3. TRES, más datos."]))
    assert shown(answers(work))[2] == "UNO DOS TRES"


@pytest.mark.parametrize("kind", [notebook, script])
@pytest.mark.parametrize("layout", [above, below, lambda each: [*CODE, *each[::-1]]])
def test_unlabelled_answers_are_told_apart_by_their_terms(kind, layout):
    marks = ["ALFA", "BRAVO", "CHARLIE"]
    written = [
        f"{mark} {' '.join(model_answer(each).lower().replace('()', '').split())}"
        for mark, each in zip(marks, LESSON, strict=True)
    ]
    assert shown(answers(kind(*layout(written)))) == marks


@pytest.mark.parametrize("kind", [notebook, script])
def test_prose_that_may_answer_either_neighbour_is_shown_under_both(kind):
    assert shown(answers(kind(*above(ANSWERS)))) == ["ALFA BRAVO", "BRAVO CHARLIE", "CHARLIE"]


@pytest.mark.parametrize("source", ["# FRIEND most.\nf()", "f()  # FRIEND", 'f()\n"""FRIEND"""'])
def test_a_short_comment_is_part_of_the_answer(source):
    work = read_script(
        "a.py", f"# A header that is long enough to count as prose.\n\n{source}".encode()
    )
    assert shown(answers(work, COURSE.assignment("neuron").exercises)) == ["FRIEND"]


def test_the_starters_text_is_left_out_even_of_a_cell_that_holds_the_answer():
    cells = json.loads(starter_notebook(LESSON))["cells"]
    assert [
        each.passages for each in answers(read_script("a.py", starter_script(LESSON).encode()))
    ] == [(), (), ()]
    next(cell for cell in cells if "Does depth win" in "".join(cell["source"]))["source"].append(
        f"\n{B}"
    )
    found = answers(read_notebook("a.ipynb", json.dumps({"cells": cells}).encode()))
    assert [[passage.text for passage in each.passages] for each in found] == [[], [B], []]


def test_each_question_gets_the_plots_of_its_own_code():
    work = script(CODE[0], "show()", CODE[1], CODE[2], "show()")
    image, text = Output(kind="image"), Output(kind="text")
    found = answers(work, outputs={1: [image, text, image], 4: [image]})
    assert [each.plots for each in found] == [(0, 1), (), (2,)]


TASK = CONCEPTS[0].task
PLACEHOLDERS = [f"*Your answer to question {n}*" for n in range(1, 6)]
PARTS = {
    "in place of the placeholders": [TASK, *FIVE],
    "under the placeholders": [TASK, *(c for p in zip(PLACEHOLDERS, FIVE, strict=True) for c in p)],
    "under the task's questions": [
        re.sub(r"(?m)^\*\*Question (\d).*", lambda m: f"{m[0]}\n{FIVE[int(m[1]) - 1]}", TASK)
    ],
    "numbered": ["Mi entrega\n\n" + "\n".join(f"{n}. {each}" for n, each in enumerate(FIVE, 1))],
    "with lists of their own": [
        f"## {n}\n{each}\n1. así\n2. asá" for n, each in enumerate(FIVE, 1)
    ],
    "backwards": [f"Pregunta {n}: {each}" for n, each in enumerate(FIVE, 1)][::-1],
    "a paragraph each": ["\n\n".join(FIVE)],
}


@pytest.mark.parametrize("kind", [notebook, script])
@pytest.mark.parametrize("layout", PARTS)
def test_each_of_an_exercises_questions_gets_its_own_passage(kind, layout):
    [answer] = answers(kind(*PARTS[layout]), CONCEPTS)
    assert shown(answer.parts) == ["UNO", "DOS", "TRES", "CUA", "CIN"]
    assert [each.max_points for each in answer.parts] == [2] * 5


@pytest.mark.parametrize(
    "cells",
    [
        [TASK, *FIVE[:2], PLACEHOLDERS[2], *FIVE[3:]],
        [f"{n}. {each}" for n, each in enumerate(FIVE, 1) if n != 3],
    ],
)
def test_a_skipped_question_shifts_no_other(cells):
    [answer] = answers(notebook(*cells), CONCEPTS)
    assert shown(answer.parts) == ["UNO", "DOS", "", "CUA", "CIN"]


@pytest.mark.parametrize("seed", range(40))
def test_no_prose_is_lost_however_a_file_is_laid_out(seed):
    choices, exercises = random.Random(seed), COURSE.assignment("basics").exercises
    labels = ["", "1. ", "2) ", "Q4 ", "Exercise 9 ", "Exercise 2: ", "## Concepts\n", "0. ", "# "]
    own = {f"word{n}x" for n in range(12)}
    cells = [choices.choice(labels) + word for word in sorted(own)] + CODE[: seed % 4]
    choices.shuffle(cells)
    found = answers(choices.choice([notebook, script])(*cells), exercises)
    assert set(re.findall(r"word\d+x", " ".join(p.text for a in found for p in a.passages))) == own


def test_numbers_at_the_end_of_a_lesson_go_to_the_exercise_with_several_questions():
    numbered = [f"{n}. {each}" for n, each in enumerate(FIVE, 1)]
    work = notebook(*below(ANSWERS), "digits.fit()", "DELTA, los sietes.", *numbered)
    found = answers(work, COURSE.assignment("basics").exercises)
    assert shown(found[:4]) == ["ALFA", "BRAVO", "CHARLIE", "DELTA"]
    assert shown(found[4].parts) == ["UNO", "DOS", "TRES", "CUA", "CIN"]


@pytest.mark.parametrize("before", [[CODE[0], CODE[1], B], []])
def test_a_skipped_exercise_takes_no_paragraph_from_the_last_answer(before):
    work = notebook(*before, CODE[2], *FIVE[: 2 if before else 3])
    assert shown(answers(work))[2 if before else 0].startswith("UNO DOS")
