"""What an index answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]


class Found(NamedTuple):
    ids: Ids  # -1 for an input that is no row of the data set
    ambiguous: NDArray[np.bool_]  # it equals other rows too, and has the id of the first
