"""Where the content that ships with the package is: in a wheel, or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]
TEMPLATES = ROOT / "reports"
SAMPLE_CLASS = ROOT / "fixtures" / "submissions" / "demo"
SCAFFOLD = ROOT / "fixtures" / "scaffold"


def kinds() -> list[str]:
    """Of exercise, for `new`: one for each template."""
    return sorted(path.parent.name for path in SCAFFOLD.glob("*/task.md"))


def sample_assignment() -> str:
    """What the sample class answers."""
    return SAMPLE_CLASS.with_suffix(".txt").read_text().strip()
