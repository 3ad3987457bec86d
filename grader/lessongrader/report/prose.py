"""The student's Markdown as HTML that can load nothing, link nowhere and run nothing."""

from functools import cache

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup

from lessongrader.report.text import plain

_LONGEST = 20_000  # characters; longer text is shown as typed, since parsing it may be slow
_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "ul", "ol", "li"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}


def markdown(text: str) -> Markup:
    text = plain(text)
    if len(text) > _LONGEST:
        return Markup("<pre>{}</pre>").format(text)
    # The parser writes no tag of the student's. The sanitiser holds that, should the parser slip.
    html = _parser().render(text)
    return Markup(nh3.clean(html, tags=_TAGS, attributes={"*": set(), "ol": {"start"}}))


@cache
def _parser() -> MarkdownIt:
    # HTML and links stay as typed, so that the marker loses no word of an answer.
    parser = MarkdownIt("js-default").disable(["link", "autolink", "reference"])
    parser.add_render_rule("image", lambda *_: "<em>[image not shown]</em>")
    # A student's headings must not pass for the report's own.
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser
