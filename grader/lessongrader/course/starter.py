"""What a student starts from, derived from the task texts."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from lessongrader.course.catalog import Exercise

Cell = tuple[Literal["code", "markdown"], str]


def _cells(exercises: Sequence[Exercise], course: Path | None) -> list[Cell]:
    name = exercises[0].name if len(exercises) == 1 else exercises[0].lesson
    arguments = json.dumps(name) + (f", course={course.as_posix()!r}" if course else "")
    cells: list[Cell] = [
        ("code", f"import lessongrader; lessongrader.record({arguments})"),
        ("markdown", exercises[0].introduction),
    ]
    for exercise in exercises:
        cells.append(("markdown", exercise.task))
        if not exercise.settings.written_only:
            cells.append(("code", "# Your code"))
        count = len(exercise.questions)
        labels = [f" to question {n}" for n in range(1, count + 1)] if count > 1 else [""]
        cells += [("markdown", f"*Your answer{label}*") for label in labels]
    return [*cells, ("code", "lessongrader.feedback()")]


def starter_prose(exercises: Sequence[Exercise]) -> str:
    return "\n".join(text for kind, text in _cells(exercises, None) if kind == "markdown")


def _markdown(text: str) -> str:
    return "# %% [markdown]\n" + "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())


def starter_script(exercises: Sequence[Exercise], course: Path | None = None) -> str:
    """In jupytext's percent format."""
    return "\n".join(
        f"# %%\n{text}\n" if kind == "code" else _markdown(text)
        for kind, text in _cells(exercises, course)
    )


def starter_notebook(exercises: Sequence[Exercise], course: Path | None = None) -> str:
    from nbformat import v4  # slow to import, and the workers need only the script

    new: dict[str, Callable[..., object]] = {
        "code": v4.new_code_cell,
        "markdown": v4.new_markdown_cell,
    }
    cells = [
        new[kind](text.strip(), id=f"cell-{number}")
        for number, (kind, text) in enumerate(_cells(exercises, course), 1)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return f"{v4.writes(v4.new_notebook(cells=cells, metadata={'kernelspec': kernel}))}\n"
