"""What a run may use. The defaults are well above honest work."""

from pydantic import PositiveFloat, PositiveInt

from lessongrader import defaults
from lessongrader.value import Value

MB = 2**20


class Limits(Value):
    cell_seconds: PositiveFloat = defaults.CELL_SECONDS
    memory_mb: PositiveInt = (
        defaults.MEMORY_MB
    )  # of all the run's processes, beyond the preloaded libraries
    disk_mb: PositiveInt = 1024
    files: PositiveInt = 20_000
    processes: PositiveInt = 64
    threads: PositiveInt = 1024
    wall_clock: bool = False  # also charge the wait for a core, as a platform's own time-out does

    @property
    def run_seconds(self) -> float:
        """Enough for one endless cell to be stopped and the others still to run."""
        return 2 * self.cell_seconds
