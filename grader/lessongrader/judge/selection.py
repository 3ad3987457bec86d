"""What a task asks to be trained, and which of the student's runs could be meant by it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass

from lessongrader.judge.run import Run


@dataclass(frozen=True, eq=False)
class Wanted:
    """Of the runs that fit, the exercise is judged on the one that earns most."""

    what: str  # completes "Found no ..."
    _: KW_ONLY
    data: str | Collection[str | None] = ()  # None stands for data that the course does not know
    hidden: tuple[int, ...] | None = None  # a dense network with just these hidden widths
    families: Collection[str] = ()  # not a network, but an estimator of one of these classes
    where: Callable[[Run], object] | None = None
    count: int = 1  # of runs, such as one for each seed
    # In a file that answers several exercises: what shows that a run was made for this one.
    sign: Callable[[Run], object] | None = None
    called: str = ""  # a pattern for what students call it, where they compare several

    @property
    def datasets(self) -> tuple[str | None, ...]:
        return (self.data,) if isinstance(self.data, str) else tuple(self.data)

    def admits(self, run: Run) -> bool:
        return (
            (not self.families or not set(self.families).isdisjoint(run.families))
            and (self.hidden is None or (run.is_dense and run.hidden == self.hidden))
            and (self.where is None or bool(self.where(run)))
        )


@dataclass(frozen=True)
class Pick:
    runs: list[Run]
    has_sign: bool
    candidates: int  # how many there were to choose from


def candidates(wanted: Wanted, runs: Sequence[Run]) -> list[list[Run]]:
    """Each is as many runs as are wanted, or all that one line made. The likeliest comes first."""
    soundest = sorted(runs, key=lambda run: (run.faults, -run.order))
    if wanted.count == 1:
        return [[run] for run in soundest]
    loops: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        loops[run.site].append(run)
    whole = [each for each in reversed(loops.values()) if len(each) >= wanted.count]
    return whole or [soundest[: wanted.count]] * bool(runs)


def has_sign(wanted: Wanted, runs: Sequence[Run]) -> bool:
    if wanted.sign is None:
        return (
            wanted.count == 1
            or len(runs) >= wanted.count
            or len({run.site for run in runs}) < len(runs)
        )
    return any(map(wanted.sign, runs))
