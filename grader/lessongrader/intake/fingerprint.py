"""Tells whether two submissions hold the same code."""

import hashlib
from collections.abc import Iterator

from lessongrader.intake.comments import without_comments
from lessongrader.intake.submission import Submission


def own_code(submission: Submission, starter: str) -> tuple[str, int]:
    """A digest of the lines that are not the starter's, and their number.

    Comments, spacing and the division into cells make no difference. Helper modules count.
    """
    sources = [step.code for step in submission.steps]
    sources += [
        without_comments(content.decode(errors="replace"))
        for name, content in sorted(submission.side_files.items())
        if name.endswith(".py")
    ]
    given = set(_lines(without_comments(starter)))
    own = [line for source in sources for line in _lines(source) if line not in given]
    return hashlib.sha256("\n".join(own).encode()).hexdigest()[:16], len(own)


def _lines(source: str) -> Iterator[str]:
    return filter(None, ("".join(line.split()) for line in source.splitlines()))
