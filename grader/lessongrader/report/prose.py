"""The student's Markdown as HTML that can load nothing, link nowhere and run nothing."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from html import escape
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from lessongrader.report import formulas
from lessongrader.report.text import plain
from lessongrader.result.model import Located, ShownCell

_LONGEST = 20_000  # characters; longer text is shown as typed, since parsing it may be slow
_PAGE_IMAGE_BYTES = 24 * 2**20  # one image can be referred to any number of times
_PAGE_FORMULA_LENGTH = 30_000
_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "ul", "ol", "li"),
    *("table", "thead", "tbody", "tr", "th", "td", "img", *formulas.TAGS),
}
_ATTRIBUTES = {
    "*": set[str](),
    "ol": {"start"},
    "img": {"src", "alt"},
    **dict.fromkeys(formulas.TAGS, formulas.ATTRIBUTES),
}
# By signature, since a browser goes by that too. SVG is left out: it is a document, not pixels.
_FORMATS = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)",
    re.DOTALL,
)
_IMAGE_TAG = re.compile(r"""<img [^<>]{0,200}?src=["']([^"'<>]{1,300})["'][^<>]{0,200}>""")


class Renderer:
    """For the Markdown of one page, whose images and formulas share a budget."""

    def __init__(self, cells: Iterable[ShownCell] = ()) -> None:
        self._pasted = {(cell.file, cell.number): cell.images for cell in cells}
        self._images: Mapping[str, bytes] = {}
        self._image_bytes, self._formula_length = _PAGE_IMAGE_BYTES, _PAGE_FORMULA_LENGTH
        self._rendered: dict[str, Markup] = {}  # a passage appears under each answer

    def __call__(self, text: str, source: Located | ShownCell | None = None) -> Markup:
        """`source` is where the text is from, if it may refer to images pasted there."""
        cell = source.number if isinstance(source, ShownCell) else source and source.cell
        self._images = self._pasted.get((source.file, cell), {}) if source and cell else {}
        if self._images:
            return self._render(text)
        if text not in self._rendered:
            self._rendered[text] = self._render(text)
        return self._rendered[text]

    def _render(self, text: str) -> Markup:
        text = plain(text)
        if len(text) > _LONGEST:
            return Markup("<pre>{}</pre>").format(text)
        if self._images:  # Jupyter's users write the tag to set an image's width
            text = _IMAGE_TAG.sub(r"![](<\1>)", text)
        # The parser writes no tag of the student's. The sanitiser holds that, should it slip.
        html = _parser().render(text, {"renderer": self})
        return Markup(nh3.clean(html, tags=_TAGS, attributes=_ATTRIBUTES, url_schemes={"data"}))

    def image(self, token: Token) -> str:
        data = self._images.get(unquote(str(token.attrs["src"])), b"")
        known = _FORMATS.match(data)
        if not known or len(data) > self._image_bytes:
            return "<em>[image not shown]</em>"
        self._image_bytes -= len(data)
        address = f"data:image/{known.lastgroup};base64,{b64encode(data).decode()}"
        return f'<img src="{address}" alt="{escape(token.content or "A pasted image")}">'

    def formula(self, token: Token) -> str:
        self._formula_length -= len(token.content)
        is_block = token.type != "math_inline"
        drawn = self._formula_length >= 0 and formulas.mathml(token.content, is_block)
        return drawn or f"<code>{escape(token.markup + token.content + token.markup)}</code>"


def markdown(text: str) -> Markup:
    """For a text that stands alone, with no pasted images."""
    return Renderer()(text)


@cache
def _parser() -> MarkdownIt:
    def image(_: object, tokens: Sequence[Token], at: int, __: object, env: Any) -> Any:
        return env["renderer"].image(tokens[at])

    def formula(_: object, tokens: Sequence[Token], at: int, __: object, env: Any) -> Any:
        return env["renderer"].formula(tokens[at])

    # HTML and links stay as typed, so that the marker loses no word of an answer.
    parser = MarkdownIt("js-default").disable(["link", "autolink", "reference"])
    # "$5 or $10" is no formula.
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)
    parser.add_render_rule("image", image)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, formula)
    # A student's headings must not pass for the report's own.
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser
