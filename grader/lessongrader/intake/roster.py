"""Finds the students in a class folder or archive, without opening their work."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from zipfile import ZipFile

from lessongrader.errors import UsageError
from lessongrader.intake.contents import ZIP_ERRORS
from lessongrader.intake.entries import Entry, list_folder, list_zip, walk
from lessongrader.intake.handin import HandIn
from lessongrader.intake.sanitize import printable
from lessongrader.intake.sites import recognise

__all__ = ["HandIn", "find", "folded"]


def find(path: Path, without: Collection[str] = (), one_file: bool = False) -> list[HandIn]:
    """One hand-in for each student, in order of id. Raises `UsageError` if there are none.

    With `one_file`, the path may also be one student's notebook or script.
    """
    alone = one_file and path.suffix.lower() in (".py", ".ipynb") and path.is_file()
    tops = _by_top(list(walk(str(path.absolute()), (), ())) if alone else _list(path, without))
    if len(tops) == 1:
        tops = _unwrapped(path, tops)
    hand_ins, claimed = recognise(tops)
    hand_ins += [HandIn.plain(entries) for top, entries in tops.items() if top not in claimed]
    if not hand_ins:
        raise UsageError(f"{printable(str(path))} holds no hand-ins.")
    return sorted(_with_distinct_ids(hand_ins), key=lambda hand_in: folded(hand_in.id))


def _list(path: Path, without: Collection[str]) -> list[Entry]:
    shown = printable(str(path))
    try:
        if path.is_dir():
            return list_folder(Path(os.path.abspath(path)), without)  # noqa: PTH100
        if path.is_file():
            with ZipFile(path) as archive:
                return list_zip(archive, os.fsencode(path.absolute()))
    except PermissionError as error:
        raise UsageError(f"{shown} cannot be read: permission denied.") from error
    except ZIP_ERRORS as error:
        raise UsageError(
            f"{shown} is neither a folder nor a complete zip file. For one hand-in, use `grade`."
        ) from error
    raise UsageError(f"There is no folder or zip file {shown}.")


def _by_top(entries: list[Entry]) -> dict[str, list[Entry]]:
    tops: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        tops[entry.parts[0]].append(entry)
    return dict(sorted(tops.items()))


def _unwrapped(path: Path, tops: dict[str, list[Entry]]) -> dict[str, list[Entry]]:
    """Zipping or unzipping a class often puts a folder around it, which is not a student."""
    [(top, entries)] = tops.items()
    inner = _by_top([entry.renamed(*entry.parts[1:]) for entry in entries if entry.parts[1:]])
    if not inner or recognise(tops)[0]:
        return tops
    was_zipped = path.is_file() and (len(inner) > 1 or top == path.stem)
    return inner if was_zipped or recognise(inner)[0] else tops


def _with_distinct_ids(hand_ins: list[HandIn]) -> list[HandIn]:
    taken = {folded(hand_in.id) for hand_in in hand_ins}
    uses: Counter[str] = Counter()
    distinct = []
    for hand_in in hand_ins:
        key = folded(hand_in.id)
        uses[key] += 1
        if uses[key] == 1:
            distinct.append(hand_in)
            continue
        while f"{key}-{uses[key]}" in taken:
            uses[key] += 1
        distinct.append(hand_in.model_copy(update={"id": f"{hand_in.id}-{uses[key]}"}))
    return distinct


def folded(name: str) -> str:
    """What a disk that ignores case and Unicode form would make of the name."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())
