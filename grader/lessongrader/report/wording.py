"""How numbers, outcomes and places are put into words, the same in every report."""

from lessongrader.result.model import (
    Located,
    Measurement,
    Outcome,
    Prose,
    Result,
    ShownCell,
    Status,
)

OUTCOMES = {
    Outcome.PASSED: ("✓", "Passed"),
    Outcome.PARTIAL: ("◐", "Partly met"),
    Outcome.FAILED: ("✗", "Not met"),
    Outcome.BLOCKED: ("○", "Blocked"),
    Outcome.UNDECIDED: ("?", "Undecided"),
    Outcome.ERROR: ("!", "Grader error"),
}

STATUSES = {
    Status.GRADED: "Graded",
    Status.UNGRADABLE: "Ungradable",
    Status.GRADER_ERROR: "Grader error",
}


def number(value: float, digits: int = 4) -> str:
    """`digits` significant digits, but a count such as 109,386 in full."""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"  # adding zero turns -0 into 0


def counted(amount: float, noun: str) -> str:
    return f"{number(amount)} {noun}{'' if amount == 1 else 's'}"


def is_script(file: str, result: Result) -> bool:
    return file.lower().endswith(".py") if file else result.file_kind == "script"


def cell_name(cell: ShownCell) -> str:
    """Its position among all the cells, and the execution count that Jupyter shows beside it."""
    return f"cell {cell.number}" + (f" (In [{cell.saved_order}])" if cell.saved_order else "")


def place(located: Located, result: Result) -> str:
    """Such as "cell 4 (In [2]), line 2" or "line 7 of model.py"; empty if there is none."""
    parts = []
    if located.cell is not None and not is_script(located.file, result):
        cells = () if isinstance(located, Prose) else result.cells
        shown = (c for c in cells if (c.file, c.number) == (located.file, located.cell))
        parts.append(next(map(cell_name, shown), f"cell {located.cell}"))
    if located.line is not None:
        parts.append(f"line {located.line}")
    return " of ".join(filter(None, (", ".join(parts), located.file)))


def reading(measurement: Measurement) -> tuple[str, str]:
    """What was measured and what is accepted, with enough digits to tell a near miss."""
    measured, low, high = measurement.measured, measurement.low, measurement.high
    values = {value for value in (measured, low, high) if value is not None}
    digits = next(
        (n for n in range(4, 10) if len({number(v, n) for v in values}) == len(values)), 4
    )

    if low is None:
        band = "" if high is None else f"at most {number(high, digits)}"
    elif high is None:
        band = f"at least {number(low, digits)}"
    elif low == high:
        band = f"exactly {number(low, digits)}"
    else:
        band = f"{number(low, digits)} to {number(high, digits)}"
    return "not a finite number" if measured is None else number(measured, digits), band
