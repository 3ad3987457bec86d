"""From a cell and line of a result to a line of a file in the student's repository."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lessongrader.intake import quotas
from lessongrader.intake.handin import HandIn
from lessongrader.intake.programs import is_notebook, is_program
from lessongrader.result.model import Located, Result

# As Jupyter and Colab save it: each line of a cell on a line of its own.
_SOURCE = re.compile(r'^ *"source": (?=\[\n)', re.MULTILINE)


class Positions:
    def __init__(self, path: Path, result: Result) -> None:
        self._cells = {(c.file, c.number): c.source.rstrip() for c in result.cells}
        self._starts: dict[str, list[tuple[Path, int]]] = {}
        programs = [
            Path(os.fsdecode(entry.location))
            for entry in HandIn.of(path).entries
            if entry.kind == "file" and is_program(entry.name)
            if entry.size <= quotas.NOTEBOOK_BYTES
        ]
        for file in sorted(programs, key=lambda file: file.name != result.file):
            for source, first_line in _sources(file):
                self._starts.setdefault(source.rstrip(), []).append((file, first_line))

    def of(self, located: Located) -> tuple[Path, int] | None:
        cell = located.file, located.cell or 0
        source = self._cells.get(cell)
        twins = [key for key, other in self._cells.items() if other == source]
        if source is None or len(starts := self._starts.get(source, [])) < len(twins):
            return None
        file, first_line = starts[twins.index(cell)]
        return file, first_line + (located.line or 1) - 1


def _sources(file: Path) -> Iterator[tuple[str, int]]:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if not is_notebook(file.name):
        yield text, 1
        return
    line, counted_to = 1, 0
    for found in _SOURCE.finditer(text):
        line, counted_to = line + text.count("\n", counted_to, found.end()), found.end()
        with suppress(ValueError, TypeError, RecursionError):
            yield "".join(json.JSONDecoder().raw_decode(text, found.end())[0]), line + 1
