"""The review's pages."""

from collections import Counter

from flask import request, url_for

from lessongrader.pipeline.marks import Marks
from lessongrader.report import student
from lessongrader.report.page import render_page
from lessongrader.report.prose import markdown
from lessongrader.result import marking
from lessongrader.result.model import ExerciseResult, Outcome, Result
from lessongrader.review.desk import Desk, Seat, comments_used
from lessongrader.review.entry import Entry


def overview(desk: Desk, marks: Marks) -> str:
    progress = {
        name: Counter(seat.state(marks, name) for seat in desk.seats(name))
        for name in desk.roll.questions
    }
    waiting = [(seat, count) for seat in desk.seats() if (count := checks_waiting(seat, marks))]
    return _render("overview", desk, progress=progress, waiting=waiting)


def checks_waiting(seat: Seat, marks: Marks) -> int:
    """Undecided checks, and overrides of what has since changed."""
    own = marks.of(seat.student)
    return sum(
        seat.state(marks, check.id) != "marked"
        for check in seat.standing.row.checks
        if check.outcome is Outcome.UNDECIDED or check.id in own
    )


def answer(
    desk: Desk, marks: Marks, seat: Seat, result: Result, exercise: ExerciseResult, entry: Entry
) -> str:
    name, seats = exercise.name, desk.seats(exercise.name)
    question = desk.roll.questions[name]
    place = [each.handle for each in seats].index(seat.handle)
    return _render(
        "answer",
        desk,
        seat=seat,
        result=result,
        exercise=exercise,
        entry=entry,
        basis=marking.targets(result)[name].basis,
        passages=exercise.answer.passages,
        model_answer=question.model_answer,
        images=[out.png for cell in result.cells for out in cell.outputs if out.kind == "image"],
        comments=comments_used(marks, name),
        place=place + 1,
        students=len(seats),
        left=sum(each.state(marks, name) != "marked" for each in seats),
        before=seats[place - 1],
        after=seats[(place + 1) % len(seats)],
    )


def checks(desk: Desk, marks: Marks, seat: Seat, result: Result, refused: dict[str, Entry]) -> str:
    own = marks.of(seat.student)
    return _render(
        "checks",
        desk,
        seat=seat,
        result=result,
        entries={check.id: Entry.of(own.get(check.id)) for check in result.checks} | refused,
        bases={name: target.basis for name, target in marking.targets(result).items()},
    )


def report(desk: Desk, seat: Seat, result: Result) -> str:
    """The student's own report, which holds their code."""
    unnamed = {"student": desk.label(seat), "file": "", "notes": ()}
    return student.render(result.model_copy(update=unnamed) if desk.hide_names else result)


def _render(page: str, desk: Desk, **context: object) -> str:
    return render_page(
        f"review/{page}.html",
        styles=["student.css", "review/review.css"],
        script="review/review.js",
        forms=True,
        desk=desk,
        url_for=url_for,
        here=request.path,
        markdown=markdown,
        **context,
    )
