"""What a model got for texts, which is sent because cleaning and tokens cannot be replayed."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lessongrader.evidence.arrays import Array
from lessongrader.value import Value


class Sent(Value):
    """Strings, or else a matrix by its entries that are not 0, row after row."""

    ids: Array  # sorted
    texts: tuple[str, ...] = ()
    width: Annotated[int, Field(ge=0, le=2**20)] = 0
    starts: Array | None = None  # of each row among the entries, and the end of the last
    columns: Array | None = None
    values: Array | None = None

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(map(len, self.texts)) + (0 if self.values is None else 2 * self.values.nbytes)

    def rows(self, ids: NDArray[Any]) -> NDArray[Any]:
        places = np.searchsorted(self.ids, ids)
        if self.starts is None or self.columns is None or self.values is None:
            return np.array([self.texts[place] for place in places], object)
        matrix = np.zeros((len(ids), self.width), np.float32)
        for row, place in zip(matrix, places, strict=True):
            entries = slice(*self.starts[place : place + 2])
            row[self.columns[entries]] = self.values[entries]
        return matrix
