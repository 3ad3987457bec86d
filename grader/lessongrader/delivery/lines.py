"""A result's findings as bounded lines of plain text."""

from lessongrader.report.text import one_line
from lessongrader.report.wording import STATUSES, number, place
from lessongrader.result.model import CheckResult, Problem, Result

_LONGEST = 1000


def line(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def finding(found: CheckResult | Problem, result: Result) -> str:
    where = place(found, result)
    where = where[:1].upper() + where[1:]
    hint = found.hint and f" Try: {found.hint}"
    return f"{where and f'{where}: '}{line(found.message)}{hint and ' ' + line(hint)}"


def headline(result: Result) -> str:
    if result.score is None:
        return f"{result.title}: {STATUSES[result.status].lower()}, which is not a zero"
    return f"{result.title}: {number(result.score)} / {number(result.max_score)}"
