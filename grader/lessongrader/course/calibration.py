"""Accepted ranges, as `calibrate` stores them beside an exercise's checks."""

from pathlib import Path

from pydantic import ValidationError

from lessongrader.defaults import Device
from lessongrader.errors import UsageError
from lessongrader.value import Value


class Band(Value):
    low: float
    high: float
    mean: float
    deviation: float
    samples: int


class Envelope(Value):
    """The lowest and the highest value that a curve took in each epoch, over all runs."""

    low: tuple[float, ...]
    high: tuple[float, ...]


class Calibration(Value):
    runs: int = 0
    false_failure_rate: float = 0
    versions: dict[str, str] = {}
    device: Device = "cpu"
    bands: dict[str, Band] = {}
    curves: dict[str, Envelope] = {}

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            flaw = f"the key `{key}` is wrong" if key else "this is not JSON"
            raise UsageError(f"{path}: {flaw}. `lessongrader calibrate` writes it anew.") from error
