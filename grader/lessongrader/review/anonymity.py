"""Takes a student's name out of what a marker is shown."""

import re
from pathlib import PurePath
from typing import Any

from lessongrader.pipeline.roll import Student
from lessongrader.result.model import Result

HIDDEN = "[name]"

_WORD = re.compile(r"[^\W_]+")
_SHORTEST = 5  # characters. Hiding "Adam" or "Max" would damage an answer, and tell the name.
_IDENTIFIERS = {"id", "name", "exercise", "assignment", "kind", "status", "outcome", "mistake"}
_WITHHELD = "The cause is not shown while names are hidden, since it may name the student's files."


def name_pattern(student: Student, result: Result) -> re.Pattern[str]:
    """Matches the full name in either order, the ids and the files' names, however spaced."""
    spellings = set(map(re.escape, _files(result)))
    for name in (student.name, student.id, student.site_id):
        words = _WORD.findall(name)
        if len("".join(words)) >= _SHORTEST or not name.isascii():
            orders = (words[turn:] + words[:turn] for turn in range(len(words)))
            spellings |= {r"[ ,_.-]{0,2}".join(order) for order in orders}
    longest_first = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])(?<![0-9]\.)(?:{longest_first})(?![a-z0-9])", re.IGNORECASE)


def mentions(text: str, student: Student) -> bool:
    """Whether any one part of the name occurs, as a first name does in a marker's comment."""
    parts = {word for word in _WORD.findall(student.name.casefold()) if not word.isdigit()}
    return not parts.isdisjoint(_WORD.findall(text.casefold()))


def anonymous(result: Result, student: Student, label: str) -> Result:
    """For display only. Every text is searched, so that no field can be forgotten."""
    pattern = name_pattern(student, result)
    aliases = {name: f"file {n}{PurePath(name).suffix}" for n, name in enumerate(_files(result), 1)}
    # These come from intake, and may name files that no field of the result lists.
    causes = {error.message for error in result.errors if error.kind in ("file", "grader")}

    def hidden(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {inner: hidden(each, inner) for inner, each in value.items()}
        if isinstance(value, list | tuple):
            return [hidden(each, key) for each in value]
        if not isinstance(value, str) or key in _IDENTIFIERS:
            return value
        if key == "file":
            return aliases.get(value, "")
        return _WITHHELD if any(cause in value for cause in causes) else pattern.sub(HIDDEN, value)

    return Result.model_validate(hidden(result.model_dump()) | {"student": label, "notes": ()})


def _files(result: Result) -> list[str]:
    return sorted({result.file, *(cell.file for cell in result.cells)} - {""})
