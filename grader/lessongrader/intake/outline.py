"""Finds the logical lines, comments and docstrings of code that need not be valid.

`ast` and `tokenize` stop at the first syntax error or shell line, and an unclosed bracket makes
them swallow the rest of the file. Students' code has all three, so this scan, one linear pass,
lets a bracket join lines only if it is closed.
"""

import re
from dataclasses import dataclass, field

from lessongrader.intake import quotas

_TOKEN = re.compile(
    r"""
      (?P<comment>\#[^\n]*)
    | (?P<string>[rRuU]?(?:
          \"{3}(?:[^"\\]++|\\.|"(?!""))*+\"{3} | '{3}(?:[^'\\]++|\\.|'(?!''))*+'{3}
        | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+'))
    | (?P<unterminated>["'](?:[^\\\n]++|\\.)*+)
    | (?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<newline>\n) | (?P<space>[ \t\f]+)
    | (?P<other>\\.|\w+|.)
    """,
    re.VERBOSE | re.DOTALL,
)
_MAGIC = re.compile(r"(?P<magic>(?:%|!(?!=))(?:[^\\\n]++|\\.)*+)", re.DOTALL)
_NEVER_IN_BRACKETS = {"def", "class", "import", "while", "try", "with", "return"}


@dataclass(slots=True)
class Line:
    """A logical line. Rows count from 1."""

    first_row: int
    last_row: int
    indented: bool
    first_token: str
    last_token: str
    is_string: bool  # a string literal and nothing else
    unclosed: int = 0  # brackets


@dataclass(frozen=True, slots=True)
class Comment:
    row: int
    text: str
    alone: bool  # no code before it on its row


@dataclass(slots=True)
class Outline:
    lines: list[Line] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)


def outline(source: str, name: str) -> Outline:
    found = Outline()
    lines = found.lines
    opened_on: list[int] = []  # for each open bracket, the index of its line
    position, row, fresh, indented = 0, 1, True, False
    while position < len(source):
        # Inside brackets a leading % is the operator.
        may_be_magic = fresh and not (opened_on and source[position] == "%")
        match = (may_be_magic and _MAGIC.match(source, position)) or _TOKEN.match(source, position)
        assert match  # the last alternative takes any character
        kind, token, position = match.lastgroup, match.group(), match.end()
        if kind == "newline":
            row, fresh, indented = row + 1, True, False
            continue
        if kind == "space":
            indented = not token.endswith("\f")
            continue
        if kind == "comment":
            found.comments.append(Comment(row, token, alone=fresh))
            continue

        if fresh:
            if token in _NEVER_IN_BRACKETS:
                opened_on.clear()
            lines.append(Line(row, row, indented, token, token, is_string=kind == "string"))
        if kind == "open":
            opened_on.append(len(lines) - 1)
            lines[-1].unclosed += 1
            quotas.check_count(name, len(opened_on), quotas.BRACKET_DEPTH, "nested brackets")
        elif kind == "close" and opened_on:
            del lines[opened_on.pop() + 1 :]
            lines[-1].unclosed -= 1
        row += token.count("\n")
        line = lines[-1]
        line.last_row, line.last_token = row, token
        line.is_string = line.is_string and fresh and kind == "string"
        fresh = False
    return found
