"""The images that were pasted into a Markdown cell."""

import re
from base64 import b64decode
from contextlib import suppress
from urllib.parse import unquote

from lessongrader.intake.sanitize import storable

_INLINE = re.compile(r"data:image/[\w.+-]{1,20};base64,([A-Za-z0-9+/=]*)")


def take_images(source: str, attachments: object) -> tuple[str, dict[str, bytes]]:
    """The source with a short address for each inline image, and the images by address.

    Colab writes an image into the text; Jupyter keeps it among the cell's attachments.
    """
    encoded: dict[str, object] = {}

    def address(inline: re.Match[str]) -> str:
        encoded[name := f"pasted-image:{len(encoded) + 1}"] = inline[1]
        return name

    source = _INLINE.sub(address, source)
    for name, formats in attachments.items() if isinstance(attachments, dict) else ():
        if isinstance(formats, dict):
            encoded[storable(f"attachment:{unquote(name)}")] = next(iter(formats.values()), "")
    images = {}
    for name, text in encoded.items():
        with suppress(ValueError, TypeError):  # a damaged image is shown as missing
            images[name] = b64decode("".join(text) if isinstance(text, list) else str(text))
    return source, images
