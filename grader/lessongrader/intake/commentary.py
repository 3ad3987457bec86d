"""Collects what a student wrote in comments and docstrings."""

import inspect
import re
from collections.abc import Iterator

from lessongrader.intake.outline import Comment, Outline
from lessongrader.intake.submission import Passage

_MARKER = re.compile(
    r"""\#(?:
          !/ | \ ?%% | \ In\ ?\[[\d\ ]*\]: | \ [+-]$ | \ (?:-\*-\ )?coding[:=]\ ?[\w.-]+(?:\ -\*-)?$
        | \ Commented\ out\ IPython\ magic
    )""",
    re.VERBOSE,
)
_JUPYTEXT_HEADER = "---\njupyter:"


def passages(found: Outline, cell: int) -> list[Passage]:
    texts = sorted([*_comment_runs(found.comments), *_docstrings(found)])
    return [
        Passage(cell=cell, line=row, text=text, kind="comment")
        for row, text in texts
        if text and not text.startswith(_JUPYTEXT_HEADER)
    ]


def _comment_runs(comments: list[Comment]) -> Iterator[tuple[int, str]]:
    runs: list[list[Comment]] = []
    for comment in comments:
        if _MARKER.match(comment.text):
            continue
        if runs and comment.alone and runs[-1][-1].alone and runs[-1][-1].row == comment.row - 1:
            runs[-1].append(comment)
        else:
            runs.append([comment])
    for run in runs:
        rows = (comment.text.lstrip("#").removeprefix(" ").rstrip() for comment in run)
        yield run[0].row, "\n".join(rows).strip()


def _docstrings(found: Outline) -> Iterator[tuple[int, str]]:
    for line in found.lines:
        if line.is_string:
            # Escapes stay as typed: a backslash in an answer is far more often LaTeX.
            literal = line.first_token.lstrip("rRuU")
            quotes = 3 if literal.startswith(('"""', "'''")) else 1
            yield line.first_row, inspect.cleandoc(literal[quotes:-quotes].strip())
