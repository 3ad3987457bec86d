"""Magics and shell lines: each works, or does nothing."""

import io
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

from IPython.utils.capture import CapturedIO

from lessongrader.evidence.records import Skipped
from lessongrader.kernel.habits.paths import Paths
from lessongrader.kernel.habits.served import Access
from lessongrader.kernel.recorder.journal import Journal

# These would run the student's code under another name, many times over, or with its output hidden.
_WRAPPING_CELL = re.compile(r"\s*%%(time|timeit|capture|prun)\b.*")
_WRAPPING_LINE = re.compile(r"^(\s*(?:[\w, ]+=\s*)?)%time(?:it)?\s+(?:-[nr]\s*\d+\s+)*")
_CAPTURED_AS = re.compile(r"^[ \t]*%%capture(?: +--\S+)* +(\w+)", re.MULTILINE)
_BARE_INSTALL = re.compile(r"^(\s*)(?=(pip3?|conda) (un)?install )")
_INSTALLS = re.compile(r"(?<![\w/.-])(pip3?|conda|mamba|apt|apt-get)(?![\w/.-])")
_DOWNLOADS = re.compile(r"(?<![\w/.-])(wget|curl|gdown|kaggle|git)(?![\w/.-])")
# A word of a shell line, quoted or not, that is a path on Colab or Kaggle, or in /tmp.
_SHELL_PATH = re.compile(
    r"""(?<!\S)(["'])(/(?:content|kaggle|tmp)\b.*?)\1"""
    r"""|(?<!\S)(/(?:content|kaggle|tmp)\b(?:\\ |[^\s;|&*?"'])*)"""
)
_WORKING_MAGICS = frozenset({"run", "cd", "pwd", "env", "ls", "mkdir", "cp", "mv", "rm", "cat"})


def _unwrap(lines: list[str]) -> list[str]:
    """Keeps every line on its number, so that feedback can point at it."""
    lines = ["\n" if _WRAPPING_CELL.match(line) else line for line in lines]
    lines = [_BARE_INSTALL.sub(r"\1!", _WRAPPING_LINE.sub(r"\1", line)) for line in lines]
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[first].startswith("%%"):
        return lines[first:]
    # Colab's IPython takes the first line's indent from every line that has it.
    code = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
    indent = code[: len(code) - len(code.lstrip())]
    # IPython would drop blank lines at the top.
    return ["#\n"] * first + [line.removeprefix(indent) for line in lines[first:]]


def _follow_captures(shell: Any) -> None:
    """`%%capture NAME` gets the cell's output, which is shown all the same."""
    copying = ExitStack()

    def copy_of(stream: Any) -> io.StringIO:
        copy, write = io.StringIO(), stream.write
        both: Callable[[str], int] = lambda text: write(text) and copy.write(text)  # noqa: E731
        copying.enter_context(patch.object(stream, "write", both))
        return copy

    def before(info: Any) -> None:
        if found := _CAPTURED_AS.search(info.raw_cell):
            shell.user_ns[found[1]] = CapturedIO(copy_of(sys.stdout), copy_of(sys.stderr))

    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", lambda _: copying.close())


def install(shell: Any, journal: Journal, paths: Paths) -> None:
    run_line_magic = shell.run_line_magic

    def line_magic(name: str, line: str, _stack_depth: int = 1) -> Any:
        if name in _WORKING_MAGICS:
            return run_line_magic(name, line, _stack_depth + 1)
        if _INSTALLS.match(name):
            journal.write(Skipped(site=journal.site(), what="install"))
        return None

    def local(word: re.Match[str]) -> str:
        path = word[2] or word[3].replace("\\ ", " ")
        there = paths.locate(path, Access.LOOK)
        here = paths.locate(path, Access.WRITE) if there == path else there
        return shlex.quote(here) + "/" * path.endswith("/")

    def system(command: str) -> None:
        if _INSTALLS.search(command):
            journal.write(Skipped(site=journal.site(), what="install"))
        elif _DOWNLOADS.search(command):
            journal.write(Skipped(site=journal.site(), what="download"))
        else:
            expanded = shell.var_expand(command, depth=1)
            if expanded.split()[:1] != ["rm"]:  # it would clear the way for a download
                expanded = _SHELL_PATH.sub(local, expanded)
            done = subprocess.run(expanded, shell=True, capture_output=True, check=False)
            print((done.stdout + done.stderr).decode(errors="replace"), end="")

    shell.input_transformer_manager.cleanup_transforms.insert(0, _unwrap)
    shell.run_line_magic, shell.system = line_magic, system
    _follow_captures(shell)
