"""Short summaries for a terminal or a CI log."""

import re
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lessongrader.report import priority, tally
from lessongrader.report.text import one_line
from lessongrader.report.wording import STATUSES, counted, number, place
from lessongrader.result.model import Result
from lessongrader.result.row import Row

_LONGEST = 400  # characters of one message
_LISTED = 20  # students; the class page has the rest

# CI runners obey `::name` at the start of a line, where wrapping can put it, and `##[name]` or
# `##vso[name]` anywhere.
_COMMAND = re.compile(r":(?=:)|##(?=\w*\[)")


def print_result(console: Console, result: Result) -> None:
    row = Row.of(result)
    console.print(_inert(f"{row.student}, {row.title}: {_score(row)}", "bold"))
    if result.score is not None and result.exercises:
        table = _table()
        for exercise in result.exercises:
            table.add_row(_inert(exercise.title), _out_of(exercise.score, exercise.max_score))
        if table.row_count > 1:
            console.print(table)
        if result.pending_points:
            points = counted(result.pending_points, "point")
            console.print(_inert(f"Written answers, awaiting a mark: {points}"))
    if result.undecided_points:
        points = counted(result.undecided_points, "point")
        console.print(_inert(f"Undecided, awaiting the instructor: {points}"))
    if result.score is not None and row.attention:
        console.print(_inert(f"Needs attention: {_reasons(row)}", "yellow"))
    if fix := priority.first_fix(result):
        where = place(fix.cause, result)
        lead = "Cause" if result.score is None else "Fix first"
        console.print(_inert(f"{lead}{where and f' ({where})'}: {fix.cause.message}"))
        if fix.cause.hint:
            console.print(_inert(f"Try: {fix.cause.hint}"))


def print_class(console: Console, rows: Sequence[Row]) -> None:
    """Lists a small class in full, and of a large one those who need attention."""
    listed = rows if len(rows) <= _LISTED else [row for row in rows if row.attention]
    if listed:
        table = _table()
        for row in listed[:_LISTED]:
            concerns = row.problem if row.score is None else _reasons(row)
            table.add_row(_inert(row.student), _score(row), _inert(concerns, "yellow"))
        console.print(table)
    if len(listed) > _LISTED:
        console.print(_inert(f"The class page lists {len(listed) - _LISTED} more to attend to."))

    summary = f"{counted(len(rows), 'student')}, none graded"
    if scores := tally.scores(rows):
        middle = _out_of(scores.median, scores.max_score)
        summary = f"{counted(len(rows), 'student')}, {scores.graded:,} graded, median {middle}"
    console.print(_inert(summary, "bold"))
    for mistake, students in tally.commonest_mistakes(rows)[:1]:
        console.print(
            _inert(f"Commonest mistake ({counted(students, 'student')}): {mistake.title}")
        )


def print_lines(console: Console, lines: Iterable[str]) -> None:
    for line in lines:
        console.print(_inert(line), soft_wrap=True)


def _reasons(row: Row) -> str:
    return ", ".join(each.words for each in row.attention)


def _table() -> Table:
    table = Table(box=None, show_header=False)
    table.add_column(overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    return table


def _score(row: Row) -> str:
    score = row.decided_score
    return STATUSES[row.status].lower() if score is None else _out_of(score, row.max_score)


def _out_of(score: float, maximum: float) -> str:
    return f"{number(score)} / {number(maximum)}"


def _inert(text: str, style: str = "") -> Text:
    """Rich reads no markup in a `Text`."""
    line = _COMMAND.sub(r"\g<0> ", one_line(text))
    return Text(line if len(line) <= _LONGEST else line[:_LONGEST] + "…", style)
