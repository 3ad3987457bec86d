"""Generated inputs for a student's function, which the kernel and the judge each make alike."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Arguments = Mapping[str, Any]
Generate = Callable[[np.random.Generator], Iterable[Arguments]]


@dataclass(frozen=True)
class Cases:
    function: str
    generate: Generate

    def inputs(self) -> list[Arguments]:
        """The same on every call, so that feedback stays put from one attempt to the next."""
        return list(self.generate(np.random.default_rng(list(self.function.encode()))))


def calls(function: str) -> Callable[[Generate], Cases]:
    """Makes a probe that calls the student's `function` on each set of arguments that it yields.

        @calls("relu")
        def probe_relu(rng):
            for size in (1, 3, 10):
                yield {"z": rng.normal(size=size)}

    Arguments are passed by position; their names serve the check and its messages. A check gets
    the outcome by asking for `probe_relu: Calls`.
    """
    return lambda generate: Cases(function, generate)
