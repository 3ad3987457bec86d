"""Keeps a class's pages of similar code in step with its results."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from lessongrader import atomic
from lessongrader.intake.fingerprint import Program, Section, program_from
from lessongrader.pipeline import folder, ownership
from lessongrader.pipeline.similarity import Match, compare
from lessongrader.report.side_by_side import Side, render_pair
from lessongrader.result.attention import Attention
from lessongrader.result.model import Result
from lessongrader.result.reasons import Cause
from lessongrader.value import Value

_METHOD = 1  # raise it when the fingerprints or their comparison change


class _Found(Value):
    of: str  # a digest of the class's code
    causes: dict[str, Cause]  # by student id


def similar_code(
    out: Path, digests: Mapping[str, str], read: Callable[[str], Result]
) -> dict[str, Cause]:
    """`digests` holds that of each student's code, by id. Compares anew only if one changed."""
    digests = {student: digest for student, digest in digests.items() if digest}
    state = hashlib.sha256(json.dumps([_METHOD, digests]).encode()).hexdigest()
    file = out / folder.PROGRAMS / ".found.json"
    with suppress(FileNotFoundError, ValidationError):
        found = _Found.model_validate_json(file.read_bytes())
        if found.of == state and all((out / each.page).exists() for each in found.causes.values()):
            return found.causes
    file.parent.mkdir(exist_ok=True)
    programs = {id: _program(out, id, digest, read) for id, digest in digests.items()}
    causes = _compare(out, programs)
    atomic.write(file, _Found(of=state, causes=causes).model_dump_json())
    return causes


def _program(out: Path, student: str, digest: str, read: Callable[[str], Result]) -> Program:
    with suppress(FileNotFoundError, ValidationError):
        stored = Program.model_validate_json(folder.program_of(out, student).read_bytes())
        if stored.digest == digest:
            return stored
    sections = [
        Section(title=cell.file or f"Cell {cell.number}", source=cell.source)
        for cell in read(student).cells
        if cell.kind == "code"
    ]
    program = program_from(sections, digest)
    folder.write_program(folder.program_of(out, student), program)
    return program


def _compare(out: Path, programs: Mapping[str, Program]) -> dict[str, Cause]:
    hashes = {id: {each.hash for each in own.fingerprints} for id, own in programs.items()}
    matches, common = compare(hashes)
    sets, causes, pages = _sets(matches), {}, {}
    for student, found in matches.items():
        first, second = sorted((student, found[0].other))
        name = hashlib.sha256(json.dumps([first, second]).encode()).hexdigest()[:16]
        page = f"{folder.SIMILAR}/{name}.html"
        pages[out / page] = first, second, found[0].share
        like = ", ".join(f"{each.other} ({each.share:.0%})" for each in found)
        causes[student] = Cause(
            Attention.SIMILAR_CODE, f"Set {sets[student]}", f"like {like}", page
        )
    for stale in set((out / folder.SIMILAR).glob("*.html")) - pages.keys():
        if ownership.is_ours(stale):
            stale.unlink()
    for path, (first, second, share) in pages.items():
        shared = (hashes[first] & hashes[second]) - common
        left, right = (_side(id, programs[id], shared) for id in (first, second))
        path.parent.mkdir(exist_ok=True)
        atomic.write(path, render_pair(left, right, share))
    return causes


def _side(student: str, program: Program, shared: set[int]) -> Side:
    sections = [(each.title, each.source) for each in program.sections]
    return Side(student, sections, [each for each in program.fingerprints if each.hash in shared])


def _sets(matches: Mapping[str, list[Match]]) -> dict[str, int]:
    """Numbers the sets of students whom matches connect."""
    linked: dict[str, set[str]] = {student: set() for student in matches}
    for student, found in matches.items():
        for each in found:
            linked[student].add(each.other)
            linked[each.other].add(student)
    numbers: dict[str, int] = {}
    count = 0
    for start in matches:
        if start not in numbers:
            count += 1
            waiting = {start}
            while waiting:
                numbers |= dict.fromkeys(waiting, count)
                waiting = {other for each in waiting for other in linked[each]} - numbers.keys()
    return numbers
