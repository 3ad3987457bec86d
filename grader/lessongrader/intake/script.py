"""Reads a Python script as one cell, with a step for each top-level statement."""

from importlib.util import decode_source

from lessongrader.errors import UngradableError
from lessongrader.intake import quotas
from lessongrader.intake.commentary import passages
from lessongrader.intake.outline import Line, outline
from lessongrader.intake.sanitize import storable
from lessongrader.intake.submission import Cell, Step, Submission

_CLAUSES = {"elif", "else", "except", "finally"}
_COMPOUND = {"@", "async", "class", "def", "for", "if", "try", "while", "with", *_CLAUSES}


def read_script(name: str, data: bytes) -> Submission:
    quotas.check_size(name, len(data), quotas.CODE_BYTES)
    try:
        source = storable(decode_source(data))
    except (SyntaxError, ValueError, LookupError) as error:
        raise UngradableError(
            f"{name} is not text in an encoding that Python accepts: save it as UTF-8."
        ) from error
    quotas.check_code(name, len(source), source.count("\n"))
    found = outline(source, name)
    statements = [
        lines for lines in _statements(found.lines) if len(lines) > 1 or not lines[0].is_string
    ]
    quotas.check_count(name, len(statements), quotas.STEPS, "statements")
    rows = source.split("\n")
    return Submission(
        name=name,
        kind="script",
        cells=(Cell(number=1, kind="code", source=source),),
        steps=tuple(
            Step(
                source="\n".join(rows[lines[0].first_row - 1 : lines[-1].last_row]),
                cell=1,
                first_line=lines[0].first_row,
            )
            for lines in statements
        ),
        passages=tuple(passages(found, cell=1)),
        side_files={},
    )


def statement_start(source: str, row: int) -> int:
    """The first row of the top-level statement that holds this row."""
    starts = (lines[0].first_row for lines in _statements(outline(source, "The code").lines))
    return max((start for start in starts if start <= row), default=1)


def _statements(lines: list[Line]) -> list[list[Line]]:
    statements: list[list[Line]] = []
    for line in lines:
        if statements and _continues(statements[-1], line):
            statements[-1].append(line)
        else:
            statements.append([line])
    return statements


def _continues(statement: list[Line], line: Line) -> bool:
    head, last = statement[0], statement[-1]
    if last.first_token == "@" and line.first_token in ("@", "async", "class", "def"):
        return True
    # A stray indent after a complete statement must not take that statement down with it.
    takes_more = (
        head.first_token in _COMPOUND
        or head.last_token == ":"
        or head.indented
        or head.unclosed > 0
    )
    return takes_more and (line.indented or line.first_token in _CLAUSES)
