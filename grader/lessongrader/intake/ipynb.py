"""Reads the sources of a notebook, of format 3 or 4.

Little else matters here. nbformat would also refuse a notebook for faults in its
ids, metadata or stored outputs, none of which the student can see.
"""

import json
import re
from typing import Any

from lessongrader.errors import UngradableError
from lessongrader.intake import quotas
from lessongrader.intake.commentary import passages
from lessongrader.intake.outline import outline
from lessongrader.intake.pasted import take_images
from lessongrader.intake.sanitize import storable
from lessongrader.intake.submission import Cell, Passage, Step, Submission

# Named one by one, since an unknown or mistyped language is most likely still Python.
_OTHER_LANGUAGE = re.compile(
    r"r|julia|matlab|octave|scala|java|javascript|typescript|kotlin|swift|rust|go|ruby|haskell"
    r"|lua|bash|powershell|sql|sas|stata|c|c#|f#|c\+\+\d{0,2}|wolfram language",
    re.IGNORECASE,
)
_FOREIGN_CELL = re.compile(r"\s*+%%(?!time|capture|prun)")


def read_notebook(name: str, data: bytes) -> Submission:
    document = _document(name, data)
    stored = _stored_cells(name, document)
    _require_python(name, document)
    quotas.check_count(name, len(stored), quotas.STEPS, "cells")
    cells = [_cell(name, number, cell) for number, cell in enumerate(stored, 1)]
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    quotas.check_code(f"The code in {name}", len(code), code.count("\n"))
    skipped = {number for number, cell in enumerate(stored, 1) if _is_skipped(cell)}
    return Submission(
        name=name,
        kind="notebook",
        cells=tuple(cells),
        steps=tuple(
            Step(
                source=cell.source,
                cell=cell.number,
                saved_order=cell.saved_order,
                ran_for_author=ran,
            )
            for cell, ran in zip(cells, _ran_for_author(stored), strict=True)
            if cell.kind == "code" and cell.source.strip() and cell.number not in skipped
        ),
        passages=tuple(passage for cell in cells for passage in _prose(name, cell)),
        side_files={},
        notes=(f"Cells of {name} that are tagged skip-execution were not run.",) * bool(skipped),
    )


def _document(name: str, data: bytes) -> object:
    quotas.check_size(name, len(data), quotas.NOTEBOOK_BYTES)
    try:
        return json.loads(data, strict=False)
    except RecursionError as error:
        raise quotas.LimitError(f"{name} is nested too deeply to be a notebook.") from error
    except ValueError as error:
        raise UngradableError(f"{name} {_diagnosis(data, error)}") from error


def _diagnosis(data: bytes, error: ValueError) -> str:
    if data.startswith(b"%PDF"):
        return "is a PDF, not a notebook: hand in the .ipynb file itself."
    if re.search(rb"^<{7} ", data, re.MULTILINE):
        return "has an unresolved git merge conflict: resolve it and hand the notebook in again."
    if not isinstance(error, json.JSONDecodeError):
        return "is not valid JSON in UTF-8: save it again from Jupyter."
    if error.doc.lstrip().startswith("<"):
        return "is a web page, not a notebook: download the .ipynb file itself."
    if not error.doc.lstrip().startswith("{"):
        return "is not a notebook, since it is not JSON. A script's name must end in .py."
    return (
        f"is cut short or damaged (invalid JSON at line {error.lineno}): "
        "save it again from Jupyter."
    )


def _member(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _stored_cells(name: str, document: object) -> list[Any]:
    if isinstance(cells := _member(document, "cells"), list):
        return cells
    sheets = _member(document, "worksheets")
    if isinstance(sheets, list) and all(isinstance(_member(s, "cells"), list) for s in sheets):
        return [cell for sheet in sheets for cell in sheet["cells"]]
    raise UngradableError(f"{name} is JSON but not a notebook: it has no list of cells.")


def _require_python(name: str, document: object) -> None:
    metadata = _member(document, "metadata")
    language = (
        _member(metadata, "kernelspec", "language")
        or _member(metadata, "language_info", "name")
        or _member(metadata, "language")
        or (_member(metadata, "kernelspec", "name") == "ir" and "R")
    )
    if isinstance(language, str) and _OTHER_LANGUAGE.fullmatch(language):
        raise UngradableError(f"{name} is a notebook in {language}; only Python can be graded.")


def _cell(name: str, number: int, stored: object) -> Cell:
    source = _member(stored, "source") or _member(stored, "input") or ""
    if isinstance(source, list) and all(isinstance(line, str) for line in source):
        source = "".join(source)
    if not isinstance(stored, dict) or not isinstance(source, str):
        raise UngradableError(f"{name} is damaged: cell {number} does not hold text.")
    # Raw and heading cells count as Markdown: answers get typed into them.
    is_code = stored.get("cell_type") == "code"
    source, images = (source, {}) if is_code else take_images(source, stored.get("attachments"))
    return Cell(
        number=number,
        kind="code" if is_code else "markdown",
        source=storable(source),
        saved_order=_saved_order(stored),
        images=images,
    )


def _is_skipped(stored: object) -> bool:
    tags = _member(stored, "metadata", "tags")
    return isinstance(tags, list) and "skip-execution" in tags


def _saved_order(stored: dict[str, Any]) -> int | None:
    count = stored.get("execution_count", stored.get("prompt_number"))
    return count if type(count) is int and 0 <= count < 2**31 else None


def _ran_for_author(stored: list[dict[str, Any]]) -> list[bool]:
    """A cell that shows nothing ran too, if the notebook would have kept its error."""
    kinds = [
        [_member(output, "output_type") for output in outputs] if isinstance(outputs, list) else []
        for outputs in (cell.get("outputs") for cell in stored)
    ]
    counts = [_saved_order(cell) for cell in stored]
    failed = ["error" in each or "pyerr" in each for each in kinds]
    showing = [at for at, each in enumerate(kinds) if each and not failed[at]]
    is_counted = any(counts)  # Colab often saves outputs without execution counts
    return [
        bool(showing and not failed[at])
        and bool(kinds[at] or (counts[at] if is_counted else at < showing[-1]))
        for at in range(len(stored))
    ]


def _prose(name: str, cell: Cell) -> list[Passage]:
    if cell.kind == "markdown":
        text = cell.source.strip()
        return [Passage(cell=cell.number, line=1, text=text, kind="markdown")] if text else []
    if _FOREIGN_CELL.match(cell.source):
        return []
    return passages(outline(cell.source, f"Cell {cell.number} of {name}"), cell.number)
