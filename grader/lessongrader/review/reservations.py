"""Which answers are open on whose screen, so that no two markers are given the same one.

They are kept in the output folder, so that they also hold between two reviews of it.
"""

import json
import time
from pathlib import Path

from filelock import BaseFileLock

LIFETIME = 150  # seconds. A page renews its own, and browsers let a hidden tab do so once a minute.


class Reservations:
    def __init__(self, out: Path, lock: BaseFileLock) -> None:
        self._path, self._lock = out / ".reservations.json", lock

    def of_others(self, marker: str, question: str) -> dict[str, str]:
        """Who has each of the open answers to a question, by the student's handle."""
        held = self._read().items()
        return {h: name for (q, h), (name, _) in held if q == question and name != marker}

    def reserve(self, marker: str, question: str, handle: str) -> str:
        """Returns the marker who has the answer now: another, if they had it first."""
        with self._lock:
            held = self._read()
            holder, _ = held.get((question, handle), (marker, 0))
            if holder == marker:
                self._write(held | {(question, handle): (marker, time.time() + LIFETIME)})
        return holder

    def release(self, marker: str, question: str, handle: str) -> None:
        with self._lock:
            held = self._read()
            if held.pop((question, handle), ("", 0))[0] == marker:
                self._write(held)

    def _read(self) -> dict[tuple[str, str], tuple[str, float]]:
        try:
            with self._lock:
                rows = json.loads(self._path.read_bytes())
        except (FileNotFoundError, ValueError):  # none yet, or cut short by a crash
            return {}
        return {(q, h): (name, until) for q, h, name, until in rows if until > time.time()}

    def _write(self, held: dict[tuple[str, str], tuple[str, float]]) -> None:
        self._path.write_text(json.dumps([[*answer, *holder] for answer, holder in held.items()]))
