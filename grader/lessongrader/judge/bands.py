"""An exercise's calibrated bands, as checks use them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from lessongrader.course.calibration import Band, Calibration, Envelope


@dataclass(frozen=True)
class BandOf:
    name: str
    band: Band | None  # None while it is being calibrated
    samples: list[float]
    limits: list[float]  # for each sample that is a score: the worst that a band may admit


class Bands:
    """`bands["test accuracy"]` names a band. Using it in a check is all that `calibrate` needs."""

    def __init__(self, calibration: Calibration | None) -> None:
        self._calibration = calibration
        self.samples: dict[str, list[float]] = defaultdict(list)
        self.limits: dict[str, list[float]] = defaultdict(list)
        self.curves: dict[str, tuple[float, ...]] = {}

    def __getitem__(self, name: str) -> BandOf:
        if self._calibration and name not in self._calibration.bands:
            raise LookupError(f"the band {name!r} has no figures: run `lessongrader calibrate`")
        band = self._calibration.bands[name] if self._calibration else None
        return BandOf(name, band, self.samples[name], self.limits[name])

    def envelope(self, name: str, curve: Sequence[float]) -> Envelope | None:
        """The range that the reference's runs gave this curve."""
        self.curves[name] = tuple(curve)
        return self._calibration.curves.get(name) if self._calibration else None
