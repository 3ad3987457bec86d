"""What the verifier is asked, and what it answers."""

from lessongrader.evidence.arrays import Array
from lessongrader.evidence.records import Measured, Snapshot, Use


class Verification(Measured):
    snapshots: dict[str, Snapshot]
    tasks: dict[str, Use]
    fresh_tasks: dict[str, Use] = {}  # the same models and scalings, on their table's fresh rows
    fresh: dict[str, tuple[Array, Array]] = {}  # those rows and their labels, by data set


class Recomputed(Measured):
    key: str
    outputs: Array
