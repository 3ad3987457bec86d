"""How numbers, outcomes and places are put into words, the same in every report."""

from lessongrader.result.model import Located, Measurement, Outcome, Result, Status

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


def place(located: Located, result: Result) -> str:
    """Such as "cell 4, line 2"; empty when there is nowhere to point."""
    parts = []
    if located.cell is not None and result.file_kind != "script":
        parts.append(f"cell {located.cell}")
    if located.line is not None:
        parts.append(f"line {located.line}")
    return ", ".join(parts)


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
