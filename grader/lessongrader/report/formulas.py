"""LaTeX as MathML, which a browser draws with no script and no font to load."""

import re
from xml.etree.ElementTree import tostring

# Nothing that hides, colours or moves its content, so that the marker sees all that was written.
TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mfrac", "msqrt", "mroot"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "accent", "form"}

_LONGEST = 2000
_DEFINES_MACRO = re.compile(r"\\(def|let|(re)?new|provide|Declare)")  # it may grow exponentially


def mathml(latex: str, is_block: bool) -> str:
    """Empty if it cannot be drawn."""
    if len(latex) > _LONGEST or _DEFINES_MACRO.search(latex):
        return ""
    from latex2mathml.converter import convert_to_element  # slow, and few pages need it

    latex = re.sub(r"\\(begin|end)\{equation\*?\}", "", latex).replace("{aligned}", "{align*}")
    try:
        element = convert_to_element(latex, display="block" if is_block else "inline")
        xml = tostring(element, encoding="unicode")
    except Exception:  # noqa: BLE001 - its errors for bad LaTeX have no common base
        return ""
    # The library's own `convert` unescapes everything, which turns \text{<b>} into a tag.
    return re.sub(r"&amp;(#x[0-9A-Fa-f]+;)", r"&\1", xml)
