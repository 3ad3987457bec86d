"""Generated inputs for a student's function, which the kernel and the judge each make alike."""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

Arguments = Mapping[str, Any]
Generate = Callable[[np.random.Generator], Iterable[Arguments]]

# `pack` ends a bundle's probes.py with this line.
PRACTICE = "PRACTICE_INPUTS = True"

# True while a probe calls the student's code.
TRYING = ContextVar("trying", default=False)


class Missing(Exception):
    """A probe asked for a name that the submission does not define. Its check fails."""

    PREFIX = "Missing: "  # of the probe's recorded error


@dataclass(frozen=True)
class Cases:
    function: str
    generate: Generate
    use: Callable[..., Any] | None = None
    practice: bool = False  # a bundle's inputs, which are not those of the instructor's run

    def inputs(self) -> list[Arguments]:
        """The same on every call, so that feedback stays put from one attempt to the next."""
        seed = f"{self.function}{' for practice' * self.practice}"
        return list(self.generate(np.random.default_rng(list(seed.encode()))))


def load_probes(source: str) -> dict[str, Any]:
    """Runs the text of a probes.py, and returns its probes by name."""
    module: dict[str, Any] = {}
    exec(compile(source, "probes.py", "exec"), module)
    practice = source.rstrip().endswith(PRACTICE)
    return {
        name: replace(probe, practice=practice) if isinstance(probe, Cases) else probe
        for name, probe in module.items()
        if name.startswith("probe_")
    }


def calls(function: str, use: Callable[..., Any] | None = None) -> Callable[[Generate], Cases]:
    """Makes a probe that calls the student's `function` on each set of arguments that it yields.

        @calls("relu")
        def probe_relu(rng):
            for size in (1, 3, 10):
                yield {"z": rng.normal(size=size)}

    Arguments are passed by position; their names serve the check and its messages. A check gets
    the outcome by asking for `probe_relu: Calls`.

    With `use`, the call is `use(function, *arguments)`, which suits a class. Its docstring says in
    a few words what it does, for the student.
    """
    return lambda generate: Cases(function, generate, use)
