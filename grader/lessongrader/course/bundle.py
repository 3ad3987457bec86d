"""The instructor's settings, which `pack` stores in a bundle beside the course."""

from pathlib import Path

from lessongrader import bundled, defaults
from lessongrader.value import Value

FILE = "bundle.json"


class Bundle(Value):
    assignment: str
    min_score: str = "0"
    time_limit: float = defaults.CELL_SECONDS
    memory_limit: int = defaults.MEMORY_MB
    gradescope_seconds: float = 600  # the platform's own time-out
    reveal: defaults.Reveal = "after_published"
    hidden_points: float = 0  # of the checks that this bundle lacks

    @classmethod
    def installed(cls, root: Path = bundled.ROOT) -> "Bundle | None":
        """Only ever the installation's own: a file in a student's folder decides nothing."""
        path = root / FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None

    @property
    def notes(self) -> tuple[str, ...]:
        note = (
            f"Hidden checks worth {self.hidden_points:g} more are not in this score: only your "
            "instructor's run has them."
        )
        return (note,) if self.hidden_points else ()
