"""What a student starts from, derived from the task texts and the author's starter cells."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from lessongrader.course.catalog import Exercise

Cell = tuple[Literal["code", "markdown"], str]


_MARKER = re.compile(r"^# ?%%(.*)\n?", re.MULTILINE)


def _authors_cells(exercise: Exercise) -> list[Cell]:
    first, *rest = _MARKER.split(exercise.starter)
    cells: list[Cell] = [("code", first.strip("\n"))]
    for marker, text in zip(rest[::2], rest[1::2], strict=True):
        if re.search(r"\[(markdown|md)\]", marker):
            cells.append(("markdown", re.sub(r"(?m)^# ?", "", text).strip()))
        else:
            cells.append(("code", text.strip("\n")))
    return [(kind, text) for kind, text in cells if text.strip()]


def _cells(exercises: Sequence[Exercise], course: Path | None, name: str = "") -> list[Cell]:
    name = name or (exercises[0].name if len(exercises) == 1 else exercises[0].lesson)
    arguments = json.dumps(name) + (f", course={course.as_posix()!r}" if course else "")
    cells: list[Cell] = [
        ("code", f"import lessongrader; lessongrader.record({arguments})"),
    ]
    for exercise in exercises:
        if ("markdown", exercise.introduction) not in cells:
            cells.append(("markdown", exercise.introduction))
        cells.append(("markdown", exercise.task))
        if exercise.starter:
            cells += _authors_cells(exercise)
        elif not exercise.settings.written_only:
            cells.append(("code", "# Your code"))
        count = len(exercise.questions)
        labels = [f" to question {n}" for n in range(1, count + 1)] if count > 1 else [""]
        cells += [("markdown", f"*Your answer{label}*") for label in labels]
    return [*cells, ("code", "lessongrader.feedback()")]


def starter_prose(exercises: Sequence[Exercise]) -> str:
    """All that is given, the comments in the author's cells included, and so no written answer."""
    code = (text for each in exercises for kind, text in _authors_cells(each) if kind == "code")
    comments = (line.partition("#")[2] or line for text in code for line in text.splitlines())
    markdown = (text for kind, text in _cells(exercises, None) if kind == "markdown")
    return "\n".join([*markdown, *comments])


def _markdown(text: str) -> str:
    return "# %% [markdown]\n" + "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())


def starter_script(
    exercises: Sequence[Exercise], course: Path | None = None, name: str = ""
) -> str:
    """In jupytext's percent format."""
    return "\n".join(
        f"# %%\n{text}\n" if kind == "code" else _markdown(text)
        for kind, text in _cells(exercises, course, name)
    )


def starter_notebook(
    exercises: Sequence[Exercise], course: Path | None = None, name: str = ""
) -> str:
    from nbformat import v4  # slow to import, and the workers need only the script

    new: dict[str, Callable[..., object]] = {
        "code": v4.new_code_cell,
        "markdown": v4.new_markdown_cell,
    }
    cells = [
        new[kind](text.strip(), id=f"cell-{number}")
        for number, (kind, text) in enumerate(_cells(exercises, course, name), 1)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return f"{v4.writes(v4.new_notebook(cells=cells, metadata={'kernelspec': kernel}))}\n"
