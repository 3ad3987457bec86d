"""Sends models to the verifier, up to a limit on their size."""

from typing import Any

from lessongrader.evidence.records import Snapshot
from lessongrader.kernel.recorder.journal import Journal

_MOST_BYTES = 96 * 2**20  # for one adapter in one run; later models are not verified


class Snapshots:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._bytes_left = _MOST_BYTES

    def write(self, key: str, **contents: Any) -> bool:
        """False if there is no room for it."""
        snapshot = Snapshot(key=key, **contents)
        size = len(snapshot.payload) + sum(array.nbytes for array in snapshot.arrays)
        if size > self._bytes_left:
            return False
        self._bytes_left -= size
        self._journal.write(snapshot)
        return True
