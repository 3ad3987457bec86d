"""Finds the image that an input was augmented from, whatever code did that.

Magnitudes of a Fourier transform ignore shifts. Compared under each of a few turns and zooms, they
propose rows. Cross-correlation places those on the input, and the best few are fitted to it by an
affine warp, a gain and an offset. The best fit is the source only if it beats the others clearly.

That takes milliseconds for each input and can err, so it is done for a sample, and the judge
weighs the matches together.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.resizing import LUMA, Resize
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.found import Ids
from lessongrader.kernel.provenance.from_scipy import fft
from lessongrader.kernel.provenance.images import has_background

_SIDE = 32  # of the square in which images are compared
_BLUR = 0.7  # pixels of that square; it hides how each image was interpolated
_ANGLES = (0, -8, 8, -16, 16, -24, 24)
_ZOOMS = (1, 0.9, 1.11, 1.24)
_FINEST = 10  # cycles across the image, in a descriptor
_MOST_VALUES = 4_000_000  # in all descriptors, which sets the time for an input
_FEWEST_DIMENSIONS = 32
_QUICK = 40, 8  # rows that are proposed for an input, and those of them that are fitted
_THOROUGH = 1000, 128
_STEPS = 6  # of a fit
_BLOCK = 1024

_AXIS = np.arange(_SIDE, dtype=np.float32) - (_SIDE - 1) / 2
_GRID = np.stack([*np.meshgrid(_AXIS, _AXIS, indexing="ij"), np.ones((_SIDE, _SIDE), "f")])
# Fades out the margin, which augmentation fills with anything.
_WINDOW = np.sin(np.pi / 2 * ((1.05 - np.hypot(*_GRID[:2]) / _AXIS[-1]) / 0.45).clip(0, 1)) ** 2
_CYCLES = np.hypot(*np.meshgrid(np.fft.rfftfreq(_SIDE), np.fft.fftfreq(_SIDE))).astype("f") * _SIDE


def _turn(degrees: float, zoom: float = 1, mirror: int = 1) -> Floats:
    """A warp: it takes a place in the image that is made to the place that it is read from."""
    cos, sin = zoom * np.cos(np.radians(degrees)), zoom * np.sin(np.radians(degrees))
    return np.array([[cos, -sin * mirror, 0], [sin, cos * mirror, 0], [0, 0, 1]], np.float32)


_TILTS = np.array([_turn(angle, zoom) for zoom, angle in product(_ZOOMS, _ANGLES)])
_FLIPS = np.array([_turn(90 * turns, 1, mirror) for turns in range(4) for mirror in (1, -1)])


def _flipped(images: Floats) -> Floats:
    """Under each of `_FLIPS`, along a new second axis."""
    turned = (np.rot90(images, -turns, (-2, -1)) for turns in range(4))
    return np.stack([each[..., ::mirror] for each in turned for mirror in (1, -1)], axis=1)


def _resampling(side: int, blur: float) -> Floats:
    """The matrix that takes a line of that many pixels to the square's side."""
    centres = ((np.arange(side) + 0.5) / side - 0.5) * _SIDE
    near = np.exp(-(((_AXIS[:, None] - centres) / max(blur, 0.5 * _SIDE / side)) ** 2) / 2)
    return np.asarray(near / near.sum(axis=1, keepdims=True), np.float32)


_NEARBY = _resampling(_SIDE, 1.1)


def _squares(images: NDArray[Any], channels: int) -> Floats:
    """Blurred, at the common size, with channels first, and with the median as 0."""
    images = images.reshape(*images.shape[:3], -1).astype(np.float32)
    planes = np.moveaxis(images @ LUMA if images.shape[3] > channels else images, 3, 1)
    down, across = (_resampling(side, _BLUR) for side in planes.shape[2:])
    made = down @ np.ascontiguousarray(planes) @ across.T
    return np.asarray(made - np.median(made[..., 2::4, 2::4], axis=(2, 3), keepdims=True))


def _by_contrast(squares: Floats) -> Floats:
    """With the channels in an order that does not depend on the one that they came in."""
    order = (squares * _WINDOW).std(axis=(2, 3), keepdims=True).argsort(axis=1)
    return np.take_along_axis(squares, order, axis=1)


def _grain(squares: Floats) -> Floats:
    """Fine detail, with strong edges faded out: many images share those, but none their grain."""
    detail = squares - _NEARBY @ squares @ _NEARBY.T
    energy = _NEARBY @ (detail**2).sum(axis=1, keepdims=True) @ _NEARBY.T
    usual = np.median(energy[..., 4:-4:2, 4:-4:2], axis=(2, 3), keepdims=True)
    usual += 1e-3 * energy.max(axis=(2, 3), keepdims=True) + 1e-20
    return np.asarray(detail / (1 + (energy / usual) ** 2))


def _places(warps: Floats) -> Floats:
    return np.asarray(warps[:, :2] @ _GRID.reshape(3, -1)).reshape(-1, 2, _SIDE, _SIDE)


def _warped(images: Floats, warps: Floats) -> Floats:
    """One image under each warp, or each under its own; bilinear, with the edge repeated."""
    places = (_places(warps) + _AXIS[-1]).clip(0, _SIDE - 1.001)[:, :, None]
    below = np.floor(places)
    down, across = np.moveaxis(places - below, 1, 0)
    planes = np.arange(0, images.size, _SIDE**2).reshape(*images.shape[:2], 1, 1)
    at = planes + (below[:, 0] * _SIDE + below[:, 1]).astype(int)
    top, bottom = (
        images.take(row) * (1 - across) + images.take(row + 1) * across for row in (at, at + _SIDE)
    )
    return np.asarray(top + (bottom - top) * down)


def _unit(values: NDArray[Any], axes: int) -> NDArray[Any]:
    """Of length 1 over the last axes."""
    squares = (np.abs(values) ** 2).sum(axis=tuple(range(-axes, 0)), keepdims=True)
    return np.asarray(values / (np.sqrt(squares) + 1e-20))


class _View(NamedTuple):
    """What of the images is compared, and how clear a match must be."""

    of_squares: Callable[[Floats], Floats]
    window: Floats  # for spectra; a flat background needs none, since margins are filled with it
    weights: Floats  # by frequency
    most_misfit: float  # share of an input's variance
    margin: float  # share of the difference between two fits, by which the better must win
    alike: float  # between misfits, within which two rows may be copies of one picture


# Figures on a flat background differ in their outlines. Grain is faint, and never fits closely.
_OUTLINES = _View(np.asarray, np.ones_like(_WINDOW), np.sqrt(_CYCLES), 0.08, 0.6, 0.002)
_GRAIN = _View(_grain, _WINDOW, np.ones_like(_CYCLES), 0.88, 0.35, 0.04)


def _magnitudes(spectra: NDArray[Any]) -> Floats:
    coarse = np.abs(spectra[..., _CYCLES <= _FINEST])
    return _unit(coarse.reshape(*coarse.shape[:-2], -1), 1)


def _fitted(image: Floats, rows: Floats, warps: Floats) -> Floats:
    """Better warps of the rows onto the image, by Lucas and Kanade's method."""
    slopes = np.stack(np.gradient(image, axis=(1, 2)))
    moves = (slopes[:, None] * _GRID[:, None]).reshape(6, *image.shape)
    offsets = np.eye(len(image), dtype=np.float32)[..., None, None] * _GRID[2]
    terms = np.concatenate([image[None], moves, offsets]) * _WINDOW
    flat = terms.reshape(len(terms), -1).astype(float)
    solver = np.linalg.pinv(flat @ flat.T, hermitian=True) @ flat
    for _ in range(_STEPS):
        found = (_warped(rows, warps) * _WINDOW).reshape(len(rows), -1) @ solver.T
        step = np.zeros_like(warps)
        step[:, :2] = (found[:, 1:7] / found[:, :1].clip(1e-6)).reshape(-1, 2, 3)
        warps = warps - warps @ step.clip([-0.1, -0.1, -1], [0.1, 0.1, 1]).astype(np.float32)
    return warps


def _clear_best(image: Floats, rows: Floats, warps: Floats, view: _View) -> int | None:
    """The row that fits best, if the image sides with it wherever it differs from another.

    Each other row's misfit then exceeds the best by their whole difference, whatever noise was
    added. For an image that was made from neither, it exceeds it by little.
    """
    is_inside = (np.abs(_places(warps)) <= _AXIS[-1]).all(axis=1)
    both = np.concatenate([image[None], _warped(rows, warps)])

    def misfits(weights: Floats) -> tuple[Floats, Floats]:
        means = (both * weights**2).sum(axis=(2, 3), keepdims=True) / ((weights**2).sum() + 1e-20)
        flat = _unit(((both - means) * weights).reshape(len(both), -1), 1)
        fits = flat[1:] * (flat[1:] @ flat[0]).clip(0)[:, None]
        return 1 - (fits**2).sum(axis=1), fits

    best = int(misfits(_WINDOW)[0].argmin())
    misfit, fits = misfits(_WINDOW * is_inside[best])
    difference = ((fits - fits[best]) ** 2).sum(axis=1)
    is_beaten = misfit - misfit[best] >= view.margin * difference + view.alike
    return best if misfit[best] <= view.most_misfit and is_beaten.sum() == len(rows) - 1 else None


class AugmentedIndex:
    """For inputs with this many channels, which may have been `shuffled`.

    `resize` brings the rows to the inputs' size first, so that both have lost the same detail.
    """

    def __init__(
        self, data: DataSet, channels: int, resize: Resize | None = None, shuffled: bool = False
    ) -> None:
        self._raw = resize.apply(data, np.arange(len(data.x))) if resize else data.x
        self._channels = channels if data.x.shape[3:] == (3,) else 1
        self._is_shuffled = shuffled
        self._view = _OUTLINES if has_background(data) else _GRAIN

        def magnitudes(rows: slice) -> Floats:
            return _magnitudes(self._spectra(self._prepared(self._raw[rows])))

        some = magnitudes(slice(None, None, max(1, len(data.x) // _BLOCK)))
        self._mean = some.mean(axis=0)
        _, sizes, axes = np.linalg.svd(some - self._mean, full_matrices=False)
        dimensions = max(_FEWEST_DIMENSIONS, _MOST_VALUES // len(data.x))
        self._basis = (axes.T / np.sqrt(sizes + 1e-3 * sizes[0] + 1e-20))[:, :dimensions]
        blocks = (slice(at, at + _BLOCK) for at in range(0, len(data.x), _BLOCK))
        self._descriptors = np.concatenate([self._described(magnitudes(each)) for each in blocks])

    def _prepared(self, images: NDArray[Any]) -> Floats:
        squares = _squares(images, self._channels)
        return self._view.of_squares(_by_contrast(squares) if self._is_shuffled else squares)

    def _spectra(self, images: Floats) -> NDArray[Any]:
        return np.asarray(fft().rfft2(images * self._view.window) * self._view.weights)

    def _described(self, magnitudes: Floats) -> Floats:
        return _unit((magnitudes - self._mean) @ self._basis, 1)

    def find(self, x: Floats, thorough: bool = False) -> Ids:
        """For each input, which has channels last, its row or -1.

        Most errors come from a source that was never proposed, which a `thorough` search mends.
        """
        effort = _THOROUGH if thorough else _QUICK
        return np.array([self._source(each, *effort) for each in self._prepared(x)], np.int32)

    def _source(self, image: Floats, proposed: int, fitted: int) -> int:
        image = _unit(np.nan_to_num(image, posinf=0, neginf=0), 3)
        poses = _flipped(_warped(image[None], _TILTS))
        # Half a turn leaves magnitudes as they are, so the first four flips stand for all.
        magnitudes = np.concatenate(_magnitudes(self._spectra(poses[:, :4])))
        likeness = self._described(magnitudes) @ self._descriptors.T
        nearest = -likeness.max(axis=0)
        ids = np.argpartition(nearest, min(proposed, len(nearest) - 1))[:proposed]
        tilts = likeness[:, ids].argmax(axis=0) // 4
        rows = _unit(self._prepared(self._raw[ids]), 3)

        used, tilt_places = np.unique(tilts, return_inverse=True)
        ours, theirs = (
            _unit(self._spectra(poses[used]), 3)[tilt_places],
            _unit(self._spectra(rows), 3),
        )
        overlaps = fft().irfft2((ours * theirs[:, None].conj()).sum(axis=2)).reshape(len(ids), -1)
        kept = np.argsort(-overlaps.max(axis=1))[:fitted]
        flips, *shift = np.unravel_index(overlaps[kept].argmax(axis=1), (8, _SIDE, _SIDE))
        moves = np.tile(np.eye(3, dtype=np.float32), (len(kept), 1, 1))
        moves[:, :2, 2] = (np.transpose(shift) + _SIDE // 2) % _SIDE - _SIDE // 2
        warps = np.linalg.inv(_TILTS[tilts[kept]] @ _FLIPS[flips] @ moves)

        best = _clear_best(image, rows[kept], _fitted(image, rows[kept], warps), self._view)
        return -1 if best is None else int(ids[kept[best]])
