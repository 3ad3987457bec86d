"""Sends models to the verifier, up to a limit on their size."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lessongrader.evidence.records import Rows, Snapshot
from lessongrader.evidence.scaling import Scaling
from lessongrader.kernel.provenance.sent_texts import pack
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
        if has_room := self._take(size):
            self._journal.write(snapshot)
        return has_room

    def with_inputs(self, rows: Rows, get_inputs: Callable[[], Any]) -> Rows:
        """Texts have no scaling to replay, so their rows bring what the model got, if it fits."""
        data = self._journal.locator.datasets.get(rows.dataset or "")
        inputs: Any = get_inputs() if data and data.is_text and rows.ids.min() >= 0 else None
        if not (hasattr(inputs, "shape") and self._take((sent := pack(inputs, rows.ids)).size)):
            return rows
        scaling = Scaling(gain=np.ones(1), offset=np.zeros(1), sent=sent)
        return rows.model_copy(update={"scaling": scaling, "shape": inputs.shape[1:]})

    def _take(self, size: int) -> bool:
        if has_room := size <= self._bytes_left:
            self._bytes_left -= size
        return has_room
