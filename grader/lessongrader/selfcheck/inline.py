"""Judges a live recording, and shows the result under the cell."""

import io
from html import escape

from IPython.display import display
from rich.console import Console

from lessongrader.advice.assemble import assemble
from lessongrader.course.catalog import Assignment
from lessongrader.judge.context import Context
from lessongrader.judge.session import judge
from lessongrader.report import student
from lessongrader.report.terminal import print_result
from lessongrader.result.model import Result
from lessongrader.run.limits import Limits
from lessongrader.selfcheck.live_kernel import Recording

_NOTE = (
    "This is about the cells as you ran them, numbered as in In [n]; written answers are not seen "
    "from here. The grader runs from top to bottom: restart and run all before you hand in."
)


def judged(recording: Recording, assignment: Assignment) -> Result:
    verdicts = judge(assignment, Context(recording.evidence(assignment.probes), recording.datasets))
    result = assemble("your notebook", assignment, recording.submission(), verdicts, Limits())
    # With no question the report leaves the answer out, and does not call it missing.
    unasked = {"question": "", "rubric": (), "parts": ()}
    return result.model_copy(
        update={
            "notes": (_NOTE, *result.notes),
            "cells": tuple(cell.model_copy(update={"outputs": ()}) for cell in result.cells),
            "exercises": tuple(
                each.model_copy(update={"answer": each.answer.model_copy(update=unasked)})
                for each in result.exercises
            ),
        }
    )


def show(result: Result) -> None:
    text = io.StringIO()
    print_result(Console(file=text, width=100, force_jupyter=False), result)
    # A frame keeps the two pages' styles apart. Its links would otherwise lead to the notebook's.
    page = student.render(result).replace('<a href="#', '<a href="about:srcdoc#')
    frame = (
        f'<iframe title="Feedback" sandbox srcdoc="{escape(page)}" '
        'style="width: 100%; height: 640px; border: 1px solid #8884"></iframe>'
    )
    display({"text/html": frame, "text/plain": text.getvalue()}, raw=True)
