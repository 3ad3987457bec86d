"""What a student starts from, derived from the task texts."""

from collections.abc import Sequence

from lessongrader.course.catalog import Exercise


def _markdown(text: str) -> str:
    return "# %% [markdown]\n" + "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())


def starter_script(exercises: Sequence[Exercise]) -> str:
    """In jupytext's percent format."""
    cells = [_markdown(exercises[0].introduction)]
    for exercise in exercises:
        cells += [_markdown(exercise.task), "# %%\n# Your code\n", _markdown("*Your answer*")]
    return "\n".join(cells)
