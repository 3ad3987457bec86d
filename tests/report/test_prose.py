"""Pasted images and formulas in written answers."""

import io
import json
from base64 import b64encode

import pytest
from PIL import Image

from lessongrader.intake.ipynb import read_notebook
from lessongrader.report import formulas
from lessongrader.report.prose import Renderer, markdown
from lessongrader.result.model import ShownCell


def encoded(kind):
    file = io.BytesIO()
    Image.effect_noise((200, 200), 50).save(file, kind)  # more than a text that is parsed may hold
    return b64encode(file.getvalue()).decode()


def rendered(source, attachments=None):
    stored = {"cell_type": "markdown", "source": source, "attachments": attachments}
    read = read_notebook("a.ipynb", json.dumps({"cells": [stored]}).encode())
    cell = ShownCell(number=1, kind="markdown", source="", images=read.cells[0].images)
    return Renderer([cell])(read.passages[0].text, cell)


@pytest.mark.parametrize("kind", ["png", "jpeg"])
@pytest.mark.parametrize(
    "source",
    [
        "See ![curve](data:image/png;base64,{data})",
        "See ![curve](attachment:my%20plot.png)",
        'See <img src="attachment:my plot.png" width=300>',
    ],
)
def test_a_pasted_image_is_shown_as_what_it_is(parse, source, kind):
    data = encoded(kind)
    page = parse(rendered(source.format(data=data), {"my plot.png": {"image/png": data}}))
    assert (page.text, page.values("src")) == ("See", [f"data:image/{kind};base64,{data}"])


@pytest.mark.parametrize(
    "address",
    [
        "data:image/svg+xml;base64," + b64encode(b"<svg onload=alert(1)>").decode(),
        "data:image/png;base64,A",
        "attachment:gone.png",
        "planted.png",
    ],
)
def test_no_other_image_is_shown(parse, address):
    page = parse(rendered(f"![]({address})"))
    assert (page.text, page.values("src")) == ("[image not shown]", [])


def test_an_image_repeated_without_end_does_not_fill_the_page():
    html = rendered("![](attachment:a)" * 1100, {"a": {"image/png": encoded("png")}})
    assert 0 < html.count("<img") < 1100


@pytest.mark.parametrize(
    "text",
    [
        r"so $\frac{a_1}{b_2} < \sigma$ holds",
        "$$\n\\frac{a_1}{b_2} < \\sigma\n$$",
        r"\begin{equation}\frac{a_1}{b_2} < \sigma\end{equation}",
    ],
)
def test_a_formula_becomes_mathml(parse, text):
    page = parse(markdown(text))
    assert {"math", "mfrac", "msub"} <= set(page.tags())
    assert "a 1 b 2 < \N{GREEK SMALL LETTER SIGMA}" in page.text


@pytest.mark.parametrize("text", ["$5 or $10", r"$x^$", r"$\def\a{\a\a}\a$"])
def test_what_is_no_formula_stays_as_typed(parse, text):
    assert parse(markdown(text)).text == text


def test_a_formula_cannot_link_hide_or_add_a_tag(parse):
    page = parse(
        markdown(r"$\href{planted}{a} \phantom{b} \style{display:none}{c} \text{<img src=x>}$")
    )
    assert set(page.tags()) <= {"p", *formulas.TAGS}
    assert {name for _, found in page.elements for name in found} <= formulas.ATTRIBUTES
    assert "a b c <img" in page.text
