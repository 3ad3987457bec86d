"""Tries the student's function on generated digits, and on the pictures that were handed in."""

import hashlib
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageDraw

from lessongrader.probes import Lab

NAME = "prepare_image"
SUFFIXES = (".png", ".jpg", ".jpeg")
MOST_PICTURES = 100
# How a camera stores an upright picture under each orientation tag.
STORED = {6: Image.ROTATE_90, 3: Image.ROTATE_180, 8: Image.ROTATE_270}


def seven(size, mode="RGB", ink="black", paper="white"):
    image, side = Image.new(mode, size, paper), min(size)
    corners = np.array([[-0.22, -0.28], [0.22, -0.28], [-0.08, 0.3]]) * side + np.array(size) / 2
    ImageDraw.Draw(image).line(corners.ravel().tolist(), ink, side // 10, "curve")
    return image


def zero():
    image = Image.new("RGB", (280, 280), "white")
    ImageDraw.Draw(image).ellipse((80, 50, 200, 230), outline="black", width=28)
    return image


def prepared(lab: Lab, path: Path):
    outcome = lab.call(lab.function(NAME), str(path))
    if "error" in outcome and "value" in (as_path := lab.call(lab.function(NAME), path)):
        return as_path
    return outcome


def probe_function(lab: Lab):
    if not lab.function(NAME):
        return None
    numbers = count()
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:

        def tried(image, suffix, orientation=1):
            path, tags = Path(folder) / f"7_{next(numbers)}{suffix}", Image.Exif()
            tags[ExifTags.Base.Orientation] = orientation
            image.save(path, exif=tags)
            return prepared(lab, path)

        return {
            "drawn": np.asarray(seven((280, 280), "L").resize((28, 28))),
            "plain": {
                "a square PNG of a black 7 on white": tried(seven((280, 280)), ".png"),
                "a square JPEG of a black 7 on white": tried(seven((280, 280)), ".jpg"),
            },
            "varied": {
                "a grey PNG of 90 by 120 pixels": tried(seven((90, 120), "L"), ".png"),
                "a PNG with an alpha channel": tried(seven((200, 200), "RGBA", "darkred"), ".png"),
                "a JPEG of 800 by 600 pixels, in blue on cream": tried(
                    seven((800, 600), "RGB", "navy", "oldlace"), ".jpg"
                ),
            },
            "turned": {
                f"a JPEG with the orientation tag {tag}": tried(
                    seven((240, 280)).transpose(turn), ".jpg", tag
                )
                for tag, turn in STORED.items()
            },
            "zero": tried(zero(), ".png"),
        }


def probe_pictures(lab: Lab):
    found = {}
    named = [p for p in lab.files if p.suffix.lower() in SUFFIXES and p.name[0] in "0123456789"]
    for path in named[:MOST_PICTURES]:
        with suppress(OSError, Image.DecompressionBombError), Image.open(path):
            picture = {"digit": int(path.name[0])}
            found[hashlib.sha256(path.read_bytes()).digest()] = picture
            with suppress(KeyError, TypeError, ValueError):
                values = np.asarray(prepared(lab, path)["value"], float).reshape(28, 28)
                picture.update(values=np.nan_to_num(values), row=lab.row_id(values))
    return list(found.values())
