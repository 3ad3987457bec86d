"""Tells notebooks and scripts from other files, and reads either."""

import re

from lessongrader.errors import UngradableError
from lessongrader.intake.notebook import read_notebook
from lessongrader.intake.script import read_script
from lessongrader.intake.submission import Submission

# Browsers add .txt or .json to a notebook as they save it.
_NOTEBOOK_ENDINGS = (".ipynb", ".ipynb.txt", ".ipynb.json")
_STARTS_AS_JSON = re.compile(rb'\s*+\{\s*+"(?:cells|metadata|nbformat)"')


def is_notebook(name: str) -> bool:
    return name.lower().endswith(_NOTEBOOK_ENDINGS)


def is_program(name: str) -> bool:
    return is_notebook(name) or name.lower().endswith(".py")


def read_program(name: str, data: bytes) -> Submission:
    if not data.strip():
        raise UngradableError(f"{name} is empty.")
    # A notebook renamed to .py is one valid statement that does nothing: it would score 0.
    if is_notebook(name) or _STARTS_AS_JSON.match(data):
        return read_notebook(name, data)
    return read_script(name, data)
