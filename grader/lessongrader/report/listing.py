"""The student's code, highlighted once, for the full listing and for every excerpt."""

from collections.abc import Iterable
from functools import cache
from html import escape
from typing import NamedTuple

from markupsafe import Markup
from pygments.lexers.python import PythonLexer
from pygments.token import Token, _TokenType, is_token_subtype

from lessongrader.report.text import plain
from lessongrader.result.model import Located, ShownCell

# Lexing is the slow part of a report, and quadratic on some long lines. Beyond these sizes, in
# characters, code is still shown in full, but in one colour.
_HIGHLIGHT_BUDGET = 24_000
_LONGEST_LINE = 1_000

_CONTEXT = 1  # lines on either side of the one that an excerpt is about
_BREAK_AFTER = {"(", "[", ".", "="}
_LONGEST_WHOLE = 24  # characters of a token that fit a line on any phone
_CLASSES = {
    Token.Comment: "c",
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.String: "s",
    Token.Number: "n",
    Token.Name.Function: "f",
    Token.Name.Class: "f",
}


class Line(NamedTuple):
    number: int
    html: Markup


class Listing:
    def __init__(self, cells: Iterable[ShownCell]) -> None:
        self._lines: dict[tuple[str, int | None], list[Line]] = {}
        self._ids: dict[tuple[str, int | None], str] = {}
        files = {"": ""}
        budget = _HIGHLIGHT_BUDGET
        for cell in cells:
            prefix = files.setdefault(cell.file, f"file-{len(files)}-")
            self._ids[cell.file, cell.number] = f"{prefix}cell-{cell.number}"
            if cell.kind != "code":
                continue
            # Python ends a line at a lone carriage return too, and numbers its lines so.
            source = plain(cell.source.replace("\r\n", "\n").replace("\r", "\n")).rstrip("\n")
            if len(source) <= budget and max(map(len, source.split("\n"))) <= _LONGEST_LINE:
                budget -= len(source)
                html = _highlight(source)
            else:
                html = escape(source)
            self._lines[cell.file, cell.number] = [
                Line(number, Markup(line)) for number, line in enumerate(html.split("\n"), 1)
            ]

    def lines(self, cell: ShownCell) -> list[Line]:
        return self._lines[cell.file, cell.number]

    def id(self, cell: ShownCell) -> str:
        return self._ids[cell.file, cell.number]

    def excerpt(self, located: Located) -> list[Line]:
        """The line pointed at, between its neighbours; empty when the file has no such line."""
        lines = self._lines.get((located.file, located.cell), [])
        if located.line is None or not 1 <= located.line <= len(lines):
            return []
        around = lines[max(located.line - 1 - _CONTEXT, 0) : located.line + _CONTEXT]
        return [line for line in around if line.html.strip() or line.number == located.line]

    def anchor(self, located: Located) -> str:
        """The id of the line, or else of the cell; empty when the listing has neither."""
        cell = self._ids.get((located.file, located.cell), "")
        return f"{cell}-line-{located.line}" if self.excerpt(located) else cell


def _highlight(source: str) -> str:
    """HTML in which no element spans a line break."""
    parts = []
    for _, token, text in _lexer().get_tokens_unprocessed(source):
        html = escape(text, quote=False)
        if len(text) > _LONGEST_WHOLE:
            html = html.replace("_", "_<wbr>")
        if name := _css_class(token):
            spans = (line and f'<span class="{name}">{line}</span>' for line in html.split("\n"))
            html = "\n".join(spans)
        elif text in _BREAK_AFTER:
            html += "<wbr>"  # or a narrow screen would wrap the line inside a name or a number
        parts.append(html)
    return "".join(parts)


@cache
def _lexer() -> PythonLexer:
    return PythonLexer()


@cache
def _css_class(token: _TokenType) -> str:
    return next((name for family, name in _CLASSES.items() if is_token_subtype(token, family)), "")
