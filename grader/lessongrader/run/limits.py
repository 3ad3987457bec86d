"""What a run may use. The defaults are well above honest work."""

from pydantic import PositiveFloat, PositiveInt

from lessongrader import defaults
from lessongrader.errors import UsageError
from lessongrader.value import Value

MB = 2**20


class Limits(Value):
    cell_seconds: PositiveFloat = defaults.CELL_SECONDS
    memory_mb: PositiveInt = defaults.MEMORY_MB  # of all its processes, beyond what is preloaded
    disk_mb: PositiveInt = 1024
    files: PositiveInt = 20_000
    processes: PositiveInt = 64
    threads: PositiveInt = 1024
    wall_clock: bool = False  # also charge the wait for a core, as a platform's own time-out does

    @classmethod
    def asked(cls, seconds: float, memory_mb: int, wall_clock: bool = False) -> "Limits":
        if not 0 < seconds < float("inf") or memory_mb <= 0:
            raise UsageError("The time limit and the memory limit must be above 0.")
        return cls(cell_seconds=seconds, memory_mb=memory_mb, wall_clock=wall_clock)

    @property
    def run_seconds(self) -> float:
        """Enough for one endless cell to be stopped and the others still to run."""
        return 2 * self.cell_seconds
