"""Finds the pairs of programs that share much of what few others in the class have."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

# In fingerprints, of which a statement has one to three.
_LEAST = 6
_MANY = 15
# Of the smaller program's uncommon fingerprints. Independent answers in the course reach 0.35.
_SHARE = 0.6
# Fewer than `_MANY` may agree by chance, so they must be nearly all of both programs' uncommon
# ones, and no mere remnant beside the lesson's example.
_SHARE_OF_BOTH = 0.75
_SHARE_OF_WHOLE = 0.25
_NAMED = 3  # classmates for each student


class Match(NamedTuple):
    other: str
    share: float


class Comparison(NamedTuple):
    matches: dict[str, list[Match]]  # the closest first
    common: set[int]  # left out, as much of the class has them


def compare(programs: Mapping[str, Set[int]]) -> Comparison:
    """`programs` holds each student's fingerprints."""
    holders = defaultdict(list)
    for student, own in programs.items():
        for each in own:
            holders[each].append(student)
    most = most_holders(len(programs))
    common = {each for each, students in holders.items() if len(students) > most}
    uncommon = {student: own - common for student, own in programs.items()}
    matches = {}
    for student, own in uncommon.items():
        counts: Counter[str] = Counter()
        for each in own:
            counts.update(holders[each])
        found = []
        for other, shared in counts.items():
            if shared >= _LEAST and other != student:
                smaller, larger = sorted((len(own), len(uncommon[other])))
                whole = min(len(programs[student]), len(programs[other]))
                least = _SHARE * smaller
                if shared < _MANY:
                    least = max(_SHARE_OF_BOTH * larger, _SHARE_OF_WHOLE * whole)
                if shared >= least:
                    found.append((-shared / smaller, -shared, other))
        if found:
            matches[student] = [Match(other, -share) for share, _, other in sorted(found)[:_NAMED]]
    return Comparison(matches, common)


def most_holders(students: int) -> float:
    """What more than so many students have is taken for the lesson's, and proves nothing."""
    return max(3, min(students / 2, 8 + students / 10, 100))
