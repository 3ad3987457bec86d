"""Reduces a submission's code to what it is compared by."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import accumulate

from lessongrader.intake.comments import without_comments
from lessongrader.intake.sanitize import storable
from lessongrader.intake.structure import Fingerprint, Snippet, fingerprints
from lessongrader.intake.submission import Submission
from lessongrader.value import Value

_LARGEST = 200_000  # characters of code that are compared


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


class Section(Value):
    title: str
    source: str


class Program(Value):
    """A student's code as it is compared and shown. Lines are counted through all sections."""

    digest: str  # as `own_code` gives it
    sections: tuple[Section, ...]
    fingerprints: tuple[Fingerprint, ...]


def program_of(submission: Submission, starter: str, digest: str) -> Program:
    """Each step is parsed alone, so that a syntax error hides no more than its own step."""
    cells = {cell.number: cell for cell in submission.cells if cell.kind == "code"}
    is_script = submission.kind == "script" and len(cells) == 1
    sections = [
        Section(title=submission.name if is_script else f"Cell {number}", source=cell.source)
        for number, cell in cells.items()
    ]
    sections += [
        Section(title=name, source=storable(content.decode("utf-8-sig", errors="replace")))
        for name, content in sorted(submission.side_files.items())
        if name.endswith(".py") and len(content) <= _LARGEST
    ]
    starts = list(accumulate((each.source.count("\n") + 1 for each in sections), initial=1))
    of_cell = dict(zip(cells, starts, strict=False))
    snippets = [
        Snippet(s.source, of_cell.get(s.cell, 1) + s.first_line - 1) for s in submission.steps
    ]
    snippets += [Snippet(sections[n].source, starts[n]) for n in range(len(cells), len(sections))]
    return _program(digest, sections, snippets, starter)


def program_from(sections: Sequence[Section], digest: str) -> Program:
    """For work of which only the result is left."""
    starts = accumulate((each.source.count("\n") + 1 for each in sections), initial=1)
    snippets = [Snippet(each.source, at) for each, at in zip(sections, starts, strict=False)]
    return _program(digest, sections, snippets, "")


def _program(
    digest: str, sections: Sequence[Section], snippets: Sequence[Snippet], starter: str
) -> Program:
    sizes = accumulate(len(each.source) for each in snippets)
    within = [each for each, size in zip(snippets, sizes, strict=True) if size <= _LARGEST]
    given = {each.hash for each in fingerprints([Snippet(starter, 1)])}
    own = [each for each in fingerprints(within) if each.hash not in given]
    sizes = accumulate(len(each.source) for each in sections)
    shown = [
        Section(title=each.title, source=each.source[: len(each.source) + _LARGEST - size])
        for each, size in zip(sections, sizes, strict=True)
        if size - len(each.source) < _LARGEST
    ]
    return Program(digest=digest, sections=shown, fingerprints=own)
