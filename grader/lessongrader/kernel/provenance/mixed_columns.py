"""Input columns that were made from several of a table's: ratios, products, sums, projections.

The label is never among the terms, so a column that gives it away stays unexplained.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.evidence.scaling import MOST_TERMS, Floats, Scaling, term
from lessongrader.kernel.provenance.table_columns import Sources, fit_affine

_MOST_PAIRED = 40  # features; the pairs of more are not tried
_FEW_LEVELS = 8
_MOST_ROWS = 2048
_ROWS_PER_TERM = 3  # with fewer, a sum of terms would fit anything
_PRECISION = 2e-5  # of a column's largest value

Term = tuple[int, int, int]


def many_coded(scaling: Scaling) -> list[int]:
    """The columns with a code for each of many levels.

    A square can pass for such a code, which would not serve for other levels.
    """
    return [at for at, lookup in scaling.lookups.items() if lookup.shape[1] > _FEW_LEVELS]


def completed(
    x: Floats, ids: NDArray[Any], table: Sources, explained: NDArray[np.bool_], scaling: Scaling
) -> Scaling | None:
    """`scaling`, which gives the `explained` columns, with all the others; if each can be found."""
    few = slice(None, None, -(-len(x) // _MOST_ROWS))
    raw, given = table.values[ids[few], : table.features], x[few].astype(np.float64)
    numbers = [each for each in range(table.features) if each not in table.categorical]
    places = np.flatnonzero(explained)
    gain, offset, fills = (np.zeros(len(explained)) for _ in range(3))
    columns, mixes = np.zeros(len(explained), int), {}
    columns[places], gain[places], offset[places] = scaling.columns, scaling.gain, scaling.offset
    fills[places] = scaling.fills
    lookups = {int(places[at]): lookup for at, lookup in scaling.lookups.items()}
    for index in map(int, (*np.flatnonzero(~explained), *places[many_coded(scaling)])):
        if found := next(_explanations(given[:, index], raw, numbers), None):
            mixes[index], gain[index], offset[index], fills[index] = found
            lookups.pop(index, None)
        elif not explained[index]:
            return None
    return Scaling(
        columns=tuple(map(int, columns)),
        gain=gain,
        offset=offset,
        fills=fills,
        lookups=lookups,
        mixes=mixes,
    )


def _explanations(
    column: Floats, raw: Floats, numbers: list[int]
) -> Iterator[tuple[Floats, float, float, float]]:
    """Weighted terms with a gain, an offset and what a gap becomes; the simplest first."""
    whole = [each for each in numbers if np.isfinite(raw[:, each]).all()]
    linear = [(each, each, 0) for each in whole]
    paired = numbers if len(numbers) <= _MOST_PAIRED else []
    products = [(a, b, 1) for a, b in combinations_with_replacement(paired, 2)]
    single = [*products, *((a, b, -1) for a, b in permutations(paired, 2))]
    if single and (fitted := fit_affine(column, _values(raw, single), np.arange(len(raw)), 0)):
        line, misfits = fitted
        if not misfits.any():
            yield np.array([[*single[line.source], 1.0]]), line.gain, line.offset, line.fill
    for terms in (linear, [*linear, *(each for each in products if {*each[:2]} <= {*whole})]):
        if 0 < len(terms) <= min(MOST_TERMS, len(raw) // _ROWS_PER_TERM):
            yield from _sums(column, _values(raw, terms), terms)


def _values(raw: Floats, terms: list[Term]) -> Floats:
    return np.column_stack([term(raw, *each) for each in terms])


def _sums(
    column: Floats, values: Floats, terms: list[Term]
) -> Iterator[tuple[Floats, float, float, float]]:
    if not np.isfinite(column).all():
        return
    mean, size = values.mean(axis=0), values.std(axis=0) + 1e-30
    weights = np.linalg.lstsq((values - mean) / size, column - column.mean())[0] / size
    offset = column.mean() - mean @ weights
    if np.abs(values @ weights + offset - column).max() <= _PRECISION * np.abs(column).max():
        yield np.column_stack([terms, weights]), 1.0, offset, float(np.median(column))
