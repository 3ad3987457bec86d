"""What a search for rows answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]


class Found(NamedTuple):
    """Within one data set."""

    ids: Ids  # -1 for an input that is no row of it
    ambiguous: NDArray[np.bool_]  # it equals other rows too, and has the id of one of them


class Match(NamedTuple):
    """Among all data sets."""

    dataset: str | None
    ids: Ids  # for an input that is no row of the data set, a negative hash of its values
    # Inputs that equal several rows in all that the model was given: never evidence of a leak.
    ambiguous: NDArray[np.bool_]
