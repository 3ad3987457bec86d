"""This grader and one assignment as a wheel, so that a single install brings both."""

import hashlib
import io
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from lessongrader import bundled

_PACKAGE = Path(__file__).parents[1]
_NAME = "lessongrader"
PATTERN = f"{_NAME}-*.whl"


def files_under(folder: Path, top: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    """By their paths from `top`. Compiled code is left out: it could hold a hidden check."""
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder).parts
        skipped = any(p.startswith(".") or p in ("__pycache__", "_bundled") for p in inside)
        if path.is_file() and not skipped:
            yield PurePosixPath(path.relative_to(top).as_posix()), path.read_bytes()


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes. Scripts are executable."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.create_system = 3  # Unix, without which the mode is ignored
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            is_packed = name.endswith((".npz", ".whl"))
            archive.writestr(entry, content, ZIP_DEFLATED, 0 if is_packed else 6)
    return buffer.getvalue()


def build(
    label: str, course: Mapping[PurePosixPath, bytes], requirements: Sequence[str]
) -> tuple[str, bytes]:
    """Its name and content. The version follows the content, so that pip replaces an older one."""
    content = {**dict(files_under(bundled.TEMPLATES, bundled.ROOT)), **course}
    files = {str(path): data for path, data in files_under(_PACKAGE, _PACKAGE.parent)}
    files |= {f"{_NAME}/_bundled/{path}": data for path, data in content.items()}
    digest = hashlib.sha256("\n".join([_record(files), *requirements]).encode()).hexdigest()[:8]
    installed = distribution(_NAME)
    words = ".".join(re.findall(r"[a-z][a-z0-9]*", label.lower()) or ["bundle"])
    version = f"{installed.version.partition('+')[0]}+{words}.h{digest}"
    info = f"{_NAME}-{version}.dist-info"
    texts = {
        "METADATA": [
            "Metadata-Version: 2.1",
            f"Name: {_NAME}",
            f"Version: {version}",
            f"Requires-Python: {installed.metadata['Requires-Python']}",
            "Provides-Extra: exact",
            *(f"Requires-Dist: {each}" for each in requirements),
        ],
        "WHEEL": [
            *("Wheel-Version: 1.0", f"Generator: {_NAME}"),
            *("Root-Is-Purelib: true", "Tag: py3-none-any"),
        ],
        "entry_points.txt": ["[console_scripts]", f"{_NAME} = {_NAME}.cli:main"],
    }
    files |= {f"{info}/{name}": "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    files[f"{info}/RECORD"] = f"{_record(files)}{info}/RECORD,,\n".encode()
    return f"{_NAME}-{version}-py3-none-any.whl", zipped(files)


def _record(files: Mapping[str, bytes]) -> str:
    def row(name: str, content: bytes) -> str:
        digest = urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        quoted = name.replace('"', '""')
        return f'"{quoted}",sha256={digest},{len(content)}\n'

    return "".join(row(name, content) for name, content in files.items())
