"""Recognises the archives of course sites by their file names, and sorts them by student."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from lessongrader.errors import UngradableError
from lessongrader.intake import canvas_names
from lessongrader.intake.contents import Contents
from lessongrader.intake.entries import Entry
from lessongrader.intake.handin import HandIn, safe_id
from lessongrader.intake.litter import is_litter
from lessongrader.intake.sanitize import printable
from lessongrader.intake.times import read_time

_MOODLE = re.compile(
    r"(?P<student>(?P<name>.*)_(?P<id>\d++))_assignsubmission_(?P<plugin>[a-z]+)(?:_(?P<file>.*))?"
)
_BLACKBOARD = re.compile(
    r"(?P<prefix>(?P<id>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>.+))"
)
_BRIGHTSPACE = re.compile(
    r"(?P<prefix>(?P<id>\d++)-\d++ - (?P<name>.+?) - (?P<date>(?:(?! - ).){6,40}?)"
    r"\s(?P<hour>\d\d?)[:_.h]?(?P<minute>\d\d)(?P<half>\s?[AaPp]\.?\s?[Mm]\.?)?)"
    r"(?: - (?P<file>.+))?"
)
_BRIGHTSPACE_LIST = "index.html"
_PROGRAMS = (".ipynb", ".py", ".zip")
_RECEIPT_NAME = re.compile(r"^Name: (?P<name>.*) \((?P<user>[^()\n]+)\)\s*$", re.MULTILINE)
_RECEIPT_FILE = re.compile(r"Original filename: (.+)\n\s*Filename: (.+)")
_RECEIPT_BYTES = 2**16
_LONGEST_NAME = 1024
_TEXT_IGNORED = "The text entered on the course site was not read, only the files."
_ONLY_TEXT = "Only a text entry or a link was handed in, with no notebook or script."


class _Upload(NamedTuple):
    """A top-level name that fits a site's pattern, and the entries under that name."""

    match: re.Match[str]
    entries: Sequence[Entry]

    def contents(self, file: str | None) -> list[Entry]:
        """The entries as the student named them: under `file`, if the site's name held one."""
        start = (file,) if file else ()
        littered = bool(file and is_litter(file))
        return [
            entry.renamed(*(*start, *entry.parts[1:]) or entry.parts)
            for entry in self.entries
            if entry.kind == "escaping" or not (littered or entry.kind == "folder")
        ]


_Students = Mapping[str, Sequence[_Upload]]
_Reader = Callable[[Iterable[str]], dict[str, re.Match[str]]]


def recognise(tops: Mapping[str, Sequence[Entry]]) -> tuple[list[HandIn], set[str]]:
    """A site's hand-ins and the top-level names that they account for; none if it is no site's."""
    names = [top for top in tops if len(top) <= _LONGEST_NAME]
    # Canvas's names could arise by chance, so they must be the majority. The others cannot.
    sites: list[tuple[_Reader, float, Callable[[_Students], list[HandIn]]]] = [
        (_by_pattern(_MOODLE), 0, _moodle),
        (_by_pattern(_BLACKBOARD), 0, _blackboard),
        (_by_pattern(_BRIGHTSPACE), 0, _brightspace),
        (canvas_names.read, 0.5, _canvas),
    ]
    for read, share, build in sites:
        matches = read(names)
        students: defaultdict[str, list[_Upload]] = defaultdict(list)
        for top, match in matches.items():
            students[match["id"]].append(_Upload(match, tops[top]))
        claimed = set(matches)
        if claimed and len(claimed) >= share * len(tops) and (hand_ins := build(students)):
            return hand_ins, claimed | ({_BRIGHTSPACE_LIST} if build is _brightspace else set())
    return [], set()


def _by_pattern(pattern: re.Pattern[str]) -> _Reader:
    return lambda names: {name: found for name in names if (found := pattern.fullmatch(name))}


def _without_text_entries(files: Sequence[_Upload], uploads: Sequence[_Upload]) -> dict[str, Any]:
    """A hand-in's fields, where some of the uploads may be text typed on the site."""
    return {
        "entries": tuple(e for u in files for e in u.contents(u.match["file"])),
        "notes": (_TEXT_IGNORED,) if 0 < len(files) < len(uploads) else (),
        "problem": None if files else _ONLY_TEXT,
    }


def _canvas(students: _Students) -> list[HandIn]:
    hand_ins = []
    for user, unsorted in students.items():
        uploads = sorted(unsorted, key=lambda upload: int(upload.match["attachment"] or 0))
        attachments = [u.match["attachment"] for u in uploads if u.match["attachment"]]
        names = {canvas_names.owner(upload.match) for upload in uploads}
        if len(names) > 1 or len(set(attachments)) < len(attachments):
            return []  # lab_2024_05_a.py and lab_2024_05_b.py are two students, not one
        files = [u for u in uploads if u.match["file"] not in ("text.html", "link.html")]
        last = (files or uploads)[-1].match
        name = canvas_names.owner(last)
        hand_ins.append(
            HandIn(
                id=safe_id(f"{name}_{user}"),
                name=name or user,
                site="canvas",
                site_id=user,
                feedback_prefix=last.string[: last.start("file")],
                late=any(u.match["late"] for u in uploads),
                **_without_text_entries(files, uploads),
            )
        )
    return hand_ins


def _moodle(students: _Students) -> list[HandIn]:
    hand_ins = []
    for participant, uploads in students.items():
        files = [upload for upload in uploads if upload.match["plugin"] == "file"]
        first = (files or uploads)[0].match
        is_folder = bool(files) and not first["file"]
        hand_ins.append(
            HandIn(
                id=safe_id(first["student"]),
                name=first["name"],
                site="moodle",
                site_id=participant,
                feedback_prefix=(
                    f"{first[0]}/" if is_folder else f"{first['student']}_assignsubmission_file_"
                ),
                **_without_text_entries(files, uploads),
            )
        )
    return hand_ins


def _blackboard(students: _Students) -> list[HandIn]:
    # Titles and user names may both hold underscores; the title is what all students share.
    title = os.path.commonprefix(list(students)).rpartition("_")[0]  # noqa: RUF071
    with Contents() as contents:
        return [
            _blackboard_student(head.removeprefix(f"{title}_"), uploads, contents)
            for head, uploads in students.items()
        ]


def _blackboard_student(user: str, uploads: Sequence[_Upload], contents: Contents) -> HandIn:
    attempts = sorted({upload.match["time"] for upload in uploads})
    time = max((u.match["time"] for u in uploads if u.match["file"]), default=attempts[-1])
    attempt = [upload for upload in uploads if upload.match["time"] == time]
    files = [upload for upload in attempt if upload.match["file"]]
    receipt = "".join(_receipt(u.entries[0], contents) for u in attempt if not u.match["file"])
    name = user
    if (who := _RECEIPT_NAME.search(receipt)) and attempt[0].match["id"].endswith(who["user"]):
        name, user = printable(who["name"]), who["user"]
    # Blackboard mangles names that are not plain ASCII, and the code asks for the originals.
    originals = {
        stored.strip(): printable(original.strip().replace("/", "_"))
        for original, stored in _RECEIPT_FILE.findall(receipt)
    }
    took = f"Of {len(attempts)} attempts, took the latest with files, that of {time}."
    return HandIn(
        id=safe_id(user),
        name=name,
        site="blackboard",
        site_id=user,
        feedback_prefix=f"{attempt[0].match['prefix']}_",
        handed_in=_time("{}-{}-{} {}:{}".format(*time.split("-"))),
        entries=tuple(
            entry
            for u in files
            for entry in u.contents(originals.get(u.match[0]) or u.match["file"])
        ),
        notes=(took,) if len(attempts) > 1 and files else (),
        problem=None if files else "Only a receipt was found: no file was attached to the attempt.",
    )


def _brightspace(students: _Students) -> list[HandIn]:
    return [_brightspace_student(user, uploads) for user, uploads in students.items()]


def _brightspace_student(user: str, uploads: Sequence[_Upload]) -> HandIn:
    attempts: defaultdict[str, list[Entry]] = defaultdict(list)
    names, times = {}, {}
    for upload in uploads:
        name = names[upload.match["prefix"]] = upload.match
        attempts[name["prefix"]] += upload.contents(name["file"])
        clock = f"{name['hour']}:{name['minute']}{name['half'] or ''}"
        times[name["prefix"]] = _time(f"{name['date']} {clock}")
    # A report that follows the code as an attempt of its own does not take the code's place.
    runnable = [
        prefix
        for prefix, entries in attempts.items()
        if any(each.name.lower().endswith(_PROGRAMS) for each in entries)
    ] or list(attempts)
    taken = max(runnable, key=lambda prefix: times[prefix] or datetime.min)
    name = names[taken]
    in_doubt = len(runnable) > 1 and not all(times[prefix] for prefix in runnable)
    when = taken[name.start("date") :]
    took = f"Of {len(attempts)} attempts, took the latest with a program, that of {when}."
    return HandIn(
        id=safe_id(f"{name['name']}_{user}"),
        name=name["name"],
        site="brightspace",
        site_id=user,
        feedback_prefix=f"{taken} - " if name["file"] else f"{taken}/",
        handed_in=times[taken],
        entries=tuple(attempts[taken]),
        notes=(took,) if len(attempts) > 1 else (),
        problem="The dates of the attempts cannot be read, so the latest is not known."
        if in_doubt
        else None,
    )


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        return read_time(text)
    return None


def _receipt(entry: Entry, contents: Contents) -> str:
    if entry.kind != "file" or entry.size > _RECEIPT_BYTES:
        return ""
    try:
        return contents.read(entry).decode("utf-8-sig", errors="replace")
    except UngradableError:
        return ""  # the file names are enough to grade by
