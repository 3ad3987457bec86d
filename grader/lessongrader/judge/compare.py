"""The one comparator: shape, then finiteness, then tolerance, with no broadcasting."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lessongrader.judge.bands import BandOf
from lessongrader.judge.scores import Figure
from lessongrader.judge.verdict import Blocked, Stop, Undecided, charge_found, flag, remark, tally
from lessongrader.result.attention import Attention
from lessongrader.result.model import Measurement

# A result within this factor of its band keeps its marks when a mistake that was already charged
# explains the gap, as an examiner follows an error through.
_FOLLOW_THROUGH = 0.9
# A score must cover this share of the way from guessing to the reference's mean, whatever its band.
_LEAST_PROGRESS = 0.25
_FAR_ABOVE = 2  # standard deviations of the reference's runs, beyond the band's better end
_NOT_FINITE = {"nan", "inf", "-inf"}


class Mismatch(Stop):
    def __init__(self, message: str, expected: object, measured: object) -> None:
        super().__init__(message)
        self.expected, self.measured = expected, measured


def as_numbers(value: object) -> NDArray[np.float64] | None:
    """None for anything but real numbers in a regular shape. Probes spell NaN as "nan"."""
    try:
        array = np.asarray(value, dtype=None if isinstance(value, np.ndarray) else object)
        if array.dtype.kind in "biuf" or all(map(_is_number, array.flat)):
            return array.astype(np.float64)
    except (ValueError, OverflowError):
        pass
    return None


def _is_number(item: object) -> bool:
    is_real = isinstance(item, int | float | np.integer | np.floating | np.bool_)
    return is_real or (isinstance(item, str) and item in _NOT_FINITE)


def _shown(value: Any) -> str:
    if np.ndim(value) == 0:
        return f"{value:.6g}"
    return np.array2string(np.asarray(value), precision=6, threshold=12, separator=", ")


def _rounded(bound: float) -> str:
    """To four digits, with no exponent for a price."""
    return f"{float(f'{bound:.4g}'):.12g}"


def _within(measured: object, low: ArrayLike, high: ArrayLike, label: str, expected: str) -> None:
    low, high, values = np.asarray(low), np.asarray(high), as_numbers(measured)

    def stop(problem: str) -> Mismatch:
        return Mismatch(f"{label[:1].upper()}{label[1:]} {problem}.", (low, high), measured)

    if values is None:
        raise stop(f"is {repr(measured)[:200]}, not numeric; expected {expected}")
    if values.shape != low.shape:
        raise stop(f"has the shape {values.shape}; expected {low.shape}")
    finite = np.isfinite(values)
    inside = finite & (low <= values) & (values <= high)
    if values.ndim == 0:
        numbers = (float(v) if math.isfinite(v) else None for v in (values, low, high))
        named = dict(zip(("measured", "low", "high"), numbers, strict=True))
        tally().measurements.append(Measurement(label=label, ok=bool(inside), **named))
    if not finite.all():
        raise stop(f"is {_shown(values)}, which is not finite; expected {expected}")
    if not inside.all():
        count = f" ({(~inside).sum()} of {inside.size} differ)" if inside.size > 1 else ""
        raise stop(f"is {_shown(values)}; expected {expected}{count}")


@dataclass(frozen=True)
class Expectation:
    measured: object
    label: str

    def close_to(self, expected: ArrayLike, *, atol: float = 1e-6, rtol: float = 1e-5) -> None:
        target = np.asarray(expected, np.float64)
        if not np.isfinite(target).all():
            raise ValueError(f"the expected value of {self.label} is not finite")
        room = atol + rtol * np.abs(target)
        _within(self.measured, target - room, target + room, self.label, _shown(target))

    def equals(self, expected: ArrayLike) -> None:
        self.close_to(expected, atol=0, rtol=0)

    def between(self, low: float, high: float) -> None:
        _within(self.measured, low, high, self.label, f"{low:.4g} to {high:.4g}")

    def at_least(self, bound: float | BandOf) -> None:
        """Against a band, better than the band is fine."""
        self._one_sided(bound, 1)

    def at_most(self, bound: float | BandOf) -> None:
        self._one_sided(bound, -1)

    def _one_sided(self, bound: float | BandOf, sign: int) -> None:
        value = self.measured
        # A plain number was computed from scores by the check, and so rests on its runs' tests.
        run = tally().run if isinstance(bound, BandOf) else None
        score = run and (run.test or run.validation)
        is_sure = value.verified if isinstance(value, Figure) else not score or score.verified
        tally().unverified |= not is_sure
        if isinstance(bound, BandOf):
            self._against_band(bound, sign)
        elif isinstance(value, Figure):
            self._explaining_shortfall(bound, sign)
        else:
            self._bounded(bound, sign)
        if not is_sure and not (isinstance(bound, BandOf) and bound.band is None):
            raise Undecided(
                f"By the run's own predictions {self.label} is {value:.4g}, which is good enough. "
                "That could not be recomputed from weights that this run trained, so the "
                "instructor confirms it."
            )

    def _bounded(self, bound: float, sign: int) -> None:
        if sign > 0:
            _within(self.measured, bound, math.inf, self.label, f"at least {_rounded(bound)}")
        else:
            _within(self.measured, -math.inf, bound, self.label, f"at most {_rounded(bound)}")

    def _against_band(self, named: BandOf, sign: int) -> None:
        value, band = float(self.measured), named.band  # type: ignore[arg-type]
        named.samples.append(value)
        limits = []
        if isinstance(self.measured, Figure):
            guessing, typical = self.measured.by_guessing, band.mean if band else value
            limits = [guessing + _LEAST_PROGRESS * (typical - guessing)]
        named.limits.extend(limits)
        if band is None:
            return
        worst, best = (band.low, band.high)[::sign]
        leeway = getattr(self.measured, "leeway", 0)
        worst, best = worst - sign * leeway, best + sign * leeway
        if limits and sign * (value - best) > _FAR_ABOVE * band.deviation:
            flag(Attention.ABOVE_BAND)
        self._explaining_shortfall(max([worst, *limits], key=lambda each: sign * each), sign)

    def _explaining_shortfall(self, worst: float, sign: int) -> None:
        try:
            self._bounded(worst, sign)
        except Mismatch as mismatch:
            sheet, run = tally().exercise, tally().run
            causes = [f for f in sheet.charged.values() if f.kind.harms_results]
            if not causes or sheet.charged_by.get(causes[0].id) is tally():
                for cause in (f for f in (run.causes if run else ()) if f.id not in sheet.allows):
                    charge_found(replace(cause, message=f"{cause.message} {mismatch}"))
                raise
            because = f"{mismatch} That follows from the mistake “{causes[0].kind.title}”."
            if not sign * float(self.measured) >= sign * worst * _FOLLOW_THROUGH**sign:  # type: ignore[arg-type]
                raise Blocked(because, sheet.charges.get(causes[0].id)) from None
            remark(f"{because} It is not charged twice.")


def expect(measured: object, label: str) -> Expectation:
    return Expectation(measured, label)
