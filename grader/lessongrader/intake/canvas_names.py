"""Reads the names in a Canvas download: `<name>[_LATE]_<user id>_<attachment id>_<file>`.

A group's name and a file's may hold numbers too, so a name can have several readings, as in
`team_1_5001_90001_duel.py` and `ann_5001_90001_20261234_duel.py`. The rest of the archive decides.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import log1p
from statistics import median

_FILE = r"_(?:(?P<attachment>\d{1,20}+)_|(?=(?:text|link)\.html$))(?P<file>.+)"
_NAMED = re.compile(r"(?P<late>_LATE)?_(?P<id>\d{1,20}+)" + _FILE)
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)" + _FILE)
_LOWER_CASE = re.compile("[^A-Z]*")
_MOST_READINGS = 8
_SHORT = 2  # digits: a group's number is more likely than a user id
_ATTACHMENT_WEIGHT = 3  # uploads for one assignment have close ids; accounts are made over years

ANONYMOUS = "anon"


def read(names: Iterable[str]) -> dict[str, re.Match[str]]:
    """Of each name that fits: the groups `late`, `id`, `attachment` and `file`."""
    readings = {name: found for name in names if (found := _readings(name))}
    clear = [one for one, *others in readings.values() if not others and one.re is _NAMED]
    if clear:
        user = median(_size(each["id"]) for each in clear)
        sizes = [_size(each["attachment"]) for each in clear if each["attachment"]]
        upload = median(sizes) if sizes else None
        return {name: _nearest(found, user, upload) for name, found in readings.items()}
    return _likeliest(readings)


def owner(reading: re.Match[str]) -> str:
    """The student's or the group's name."""
    return ANONYMOUS if reading.re is _ANONYMOUS else reading.string[: reading.start()]


def attachment(name: str, user: str) -> str:
    """From the start of a name, up to its file's. Empty for a text entry or a link."""
    found = re.search(rf"_{re.escape(user)}_(\d+)_$", name)
    return found[1] if found else ""


def _readings(name: str) -> list[re.Match[str]]:
    if anonymous := _ANONYMOUS.fullmatch(name):
        return [anonymous]
    stem = _LOWER_CASE.findall(name)[0]
    found = [each for bar in re.finditer("_", stem) if (each := _NAMED.match(name, bar.start()))]
    return [each for each in found if each["late"]][:1] or found[:_MOST_READINGS]


def _nearest(readings: Sequence[re.Match[str]], user: float, upload: float | None) -> re.Match[str]:
    """The one whose ids are of the size that the unambiguous names show."""
    uploads = all(each["attachment"] for each in readings)

    def distance(reading: re.Match[str]) -> float:
        far = abs(_size(reading["attachment"]) - upload) if upload and uploads else 0
        return abs(_size(reading["id"]) - user) + _ATTACHMENT_WEIGHT * far

    return min(readings, key=distance) if len(readings) > 1 else readings[0]


def _likeliest(readings: Mapping[str, Sequence[re.Match[str]]]) -> dict[str, re.Match[str]]:
    """The first reading of each, unless its id looks like a group's number."""
    best = {name: found[0] for name, found in readings.items()}
    for depth in range(1, _MOST_READINGS):
        numbers = defaultdict(set)
        for each in best.values():
            numbers[owner(each)].add(each["id"])
        for name, found in readings.items():
            if depth >= len(found):
                continue
            now, later = best[name], found[depth]
            is_label = (
                len(now["id"]) <= _SHORT
                or len(numbers[owner(now)]) > max(1, len(numbers) / 2)  # team_101, team_102
                or int(now["attachment"]) < int(now["id"])
            )
            # Ids are long, so of `ann_11_501_lab_2_3_a.py` the first reading stands.
            if is_label and int(later["attachment"] or later["id"]) >= int(now["attachment"]):
                best[name] = later
    return best


def _size(digits: str) -> float:
    return log1p(int(digits))
