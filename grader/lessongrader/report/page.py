"""Renders a template as one file that holds everything it needs and may load nothing else."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from lessongrader.bundled import TEMPLATES
from lessongrader.report import drawing, wording
from lessongrader.report.text import plain

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def render_page(
    template: str,
    *,
    styles: Sequence[str],
    script: str | None = None,
    forms: bool = False,
    **context: object,
) -> str:
    """The policy admits, by their hashes, only the named style sheets and script."""
    css = Markup("").join(_asset(name) for name in ("base.css", "charts.css", *styles))
    policy = ["default-src 'none'", "base-uri 'none'", "img-src data:"]
    policy += ["form-action 'self'", "connect-src 'self'"] if forms else ["form-action 'none'"]
    policy.append(f"style-src {_hash(css)}")
    js = _asset(script) if script else None
    if js:
        policy.append(f"script-src {_hash(js)}")
    page = _environment().get_template(template)
    return page.render(policy=Markup("; ".join(policy)), css=css, js=js, **context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(number=wording.number, counted=wording.counted, png=_png_address)
    environment.globals.update(drawing=drawing, wording=wording)
    return environment


def _inert(value: object) -> object:
    """Every string that a template prints passes here, so no field can be forgotten."""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _png_address(png: bytes) -> Markup:
    """Empty unless the bytes are a PNG: a browser would sniff any other format and decode that."""
    if not png.startswith(_PNG_SIGNATURE):
        return Markup()
    return Markup(f"data:image/png;base64,{b64encode(png).decode()}")


@cache
def _asset(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
