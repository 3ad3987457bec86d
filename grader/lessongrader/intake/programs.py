"""Tells notebooks and scripts from other files, and reads either."""

import re
from collections.abc import Mapping

from lessongrader.errors import UngradableError
from lessongrader.intake import quotas
from lessongrader.intake.ipynb import read_notebook
from lessongrader.intake.script import read_script
from lessongrader.intake.submission import Submission

# Browsers add .txt or .json to a notebook as they save it.
_NOTEBOOK_ENDINGS = (".ipynb", ".ipynb.txt", ".ipynb.json")
_STARTS_AS_JSON = re.compile(rb'\s*+\{\s*+"(?:cells|metadata|nbformat)"')
_NOT_PYTHON = re.compile(r"\s*+#|[%!](?!run|python)|get_ipython\(\)")
_PREAMBLE = re.compile(r"import |from \S+ import |lessongrader\.")


def is_notebook(name: str) -> bool:
    return name.lower().endswith(_NOTEBOOK_ENDINGS)


def is_program(name: str) -> bool:
    return is_notebook(name) or name.lower().endswith(".py")


def code_of(program: Submission) -> str:
    return "\n".join(cell.source for cell in program.cells if cell.kind == "code")


def code_lines(program: Submission) -> list[str]:
    """Its lines of Python, which an export between notebook and script leaves as they are."""
    lines = (line.rstrip() for step in program.steps for line in step.code.split("\n"))
    return [line for line in lines if line and not _NOT_PYTHON.match(line)]


def own_lines(program: Submission) -> list[str]:
    """Its lines of Python, less imports and what a starter holds."""
    return [line for line in code_lines(program) if not _PREAMBLE.match(line)]


def read_programs(
    files: Mapping[str, bytes],
) -> tuple[dict[str, Submission], dict[str, UngradableError]]:
    """Those that can be read, and the fault of each of the others. All share the limits."""
    programs, faults = {}, {}
    size = lines = cells = 0
    for name, data in files.items():
        try:
            programs[name] = program = _read_program(name, data)
        except quotas.LimitError:
            raise
        except UngradableError as fault:
            faults[name] = fault
            continue
        code = code_of(program)
        size, lines = size + len(code), lines + code.count("\n")
        cells += max(len(program.cells), len(program.steps))
        quotas.check_code("The code in the hand-in", size, lines)
        quotas.check_count("The hand-in", cells, quotas.STEPS, "cells and statements")
    return programs, faults


def _read_program(name: str, data: bytes) -> Submission:
    if not data.strip():
        raise UngradableError(f"{name} is empty.")
    # A notebook renamed to .py is one valid statement that does nothing: it would score 0.
    if is_notebook(name) or _STARTS_AS_JSON.match(data):
        return read_notebook(name, data)
    return read_script(name, data)
