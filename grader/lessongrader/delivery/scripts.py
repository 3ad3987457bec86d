"""The scripts and workflows under files/, with their blanks filled in."""

import json
import shlex
import sys
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

# Jinja's usual braces mean something to both GitHub and the shell.
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("files")),
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    undefined=StrictUndefined,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(shell=shlex.quote, yaml=json.dumps)


def render(name: str, **blanks: object) -> bytes:
    return _TEMPLATES.get_template(name).render(python=PYTHON, **blanks).encode()
