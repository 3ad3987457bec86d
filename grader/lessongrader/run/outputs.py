"""Keeps a bounded, plain copy of what the steps show."""

import base64
import binascii
import re
from typing import Any

import nh3

from lessongrader.evidence.collected import Incident
from lessongrader.result.model import Output

_HEAD, _TAIL = 20_000, 180_000  # characters of one step; results tend to come last
_RUN_TEXT = 4_000_000
_RUN_IMAGES = 24 * 2**20
_MOST_OUTPUTS = 200  # of one step
_PNG = b"\x89PNG\r\n\x1a\n"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CUT = "\n[... output left out ...]\n"


def shorten(text: str, head: int = _HEAD, tail: int = _TAIL) -> str:
    return text if len(text) <= head + tail + len(_CUT) else text[:head] + _CUT + text[-tail:]


def _as_last_seen(text: str) -> str:
    """A progress bar redraws its line; only its last state is kept."""
    lines = text.replace("\x08", "").split("\n")
    text = COLOUR.sub("", "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
    return text.encode(errors="replace").decode()


class Transcript:
    def __init__(self) -> None:
        self.outputs: dict[int, tuple[Output, ...]] = {}
        self._was_cut = False
        self._step: list[Output] = []
        self._text = ""
        self._text_left, self._images_left = _RUN_TEXT, _RUN_IMAGES

    @property
    def incidents(self) -> list[Incident]:
        return [Incident(cause="output")] if self._was_cut else []

    def add(self, kind: str, content: dict[str, Any]) -> None:
        data = content.get("data", {})
        if kind == "stream":
            self._write(str(content["text"]))
        elif kind == "error":
            message = shorten(f"{content['ename']}: {content['evalue']}", 2000, 2000)
            self._append(Output(kind="error", text=_as_last_seen(message)))
        elif "image/png" in data:
            self._add_image(str(data["image/png"]))
        elif shown := _richest_text(data):
            self._write(f"{shown}\n")

    def finish(self, step: int) -> None:
        self._flush()
        if self._step:
            self.outputs[step] = (*self.outputs.get(step, ()), *self._step)
        self._step = []

    def _write(self, text: str) -> None:
        self._text += text
        if len(self._text) > 4 * _TAIL:
            self._text = shorten(_as_last_seen(self._text))

    def _flush(self) -> None:
        text, self._text = _as_last_seen(self._text), ""
        text = shorten(text) if self._text_left > 0 else shorten(text, 200, 2000)
        self._was_cut |= _CUT in text
        self._text_left -= len(text)
        if text.strip():
            self._step.append(Output(kind="text", text=text))

    def _append(self, output: Output) -> None:
        if len(self._step) < _MOST_OUTPUTS:
            self._flush()
            self._step.append(output)
        else:
            self._was_cut = True

    def _add_image(self, encoded: str) -> None:
        try:
            png = base64.b64decode(encoded)
        except binascii.Error:
            return
        if len(png) > self._images_left:
            self._was_cut = True
        elif png.startswith(_PNG):
            self._images_left -= len(png)
            self._append(Output(kind="image", png=png))


def _richest_text(data: dict[str, Any]) -> str:
    """The plain form, unless it is only an object's name, as for Markdown or a styled table."""
    plain = str(data.get("text/plain", ""))
    if not plain.startswith(("<IPython.", "<pandas.")):
        return plain
    if "text/markdown" in data:
        return str(data["text/markdown"])
    markup = shorten(str(data.get("text/html", ""))).replace("</t", " </t")
    return " ".join(nh3.clean(markup, tags=set()).split())
