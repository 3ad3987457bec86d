"""Magics, shell lines, `input()` and `exit()`: each works, or does nothing."""

import re
import subprocess
import sys
from itertools import count
from typing import Any

from lessongrader.evidence.records import Skipped
from lessongrader.kernel.recorder.journal import Journal

# These would run the student's code under another name, many times over, or with its output hidden.
_WRAPPING_CELL = re.compile(r"\s*%%(time|timeit|capture|prun)\b.*")
_WRAPPING_LINE = re.compile(r"^(\s*(?:[\w, ]+=\s*)?)%time(?:it)?\s+(?:-[nr]\s*\d+\s+)*")
_BARE_INSTALL = re.compile(r"^(\s*)(?=(pip3?|conda) (un)?install )")
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get)\b")
_DOWNLOADS = re.compile(r"\b(wget|curl|gdown|kaggle|git)\b")
_WORKING_MAGICS = frozenset({"run", "cd", "pwd", "env", "ls", "mkdir", "cp", "mv", "rm", "cat"})
_MOST_INPUTS = 20


def _unwrap(lines: list[str]) -> list[str]:
    """Keeps every line on its number, so that feedback can point at it."""
    lines = ["\n" if _WRAPPING_CELL.match(line) else line for line in lines]
    lines = [_BARE_INSTALL.sub(r"\1!", _WRAPPING_LINE.sub(r"\1", line)) for line in lines]
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[first].startswith("%%"):
        return lines[first:]
    indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
    return [f"{indent}#\n"] * first + lines[first:]  # IPython would drop blank lines


def install(kernel: Any, journal: Journal) -> None:
    shell = kernel.shell
    run_line_magic = shell.run_line_magic
    inputs = count()

    def line_magic(name: str, line: str, _stack_depth: int = 1) -> Any:
        if name in _WORKING_MAGICS:
            return run_line_magic(name, line, _stack_depth + 1)
        if _INSTALLS.match(name):
            journal.write(Skipped(site=journal.site(), what="install"))
        return None

    def system(command: str) -> None:
        if _INSTALLS.search(command):
            journal.write(Skipped(site=journal.site(), what="install"))
        elif _DOWNLOADS.search(command):
            journal.write(Skipped(site=journal.site(), what="download"))
        else:
            expanded = shell.var_expand(command, depth=1)
            done = subprocess.run(expanded, shell=True, capture_output=True, check=False)
            print((done.stdout + done.stderr).decode(errors="replace"), end="")

    def answer(prompt: object = "", **_: object) -> str:
        if next(inputs) >= _MOST_INPUTS:
            raise EOFError("nobody is there to answer input()")
        journal.write(Skipped(site=journal.site(), what="input"))
        print(prompt)
        return ""

    shell.input_transformer_manager.cleanup_transforms.insert(0, _unwrap)
    shell.run_line_magic, shell.system = line_magic, system
    kernel.raw_input = kernel.getpass = answer
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
