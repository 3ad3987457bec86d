"""Packs what a model got for some texts; and, in the verifier, matches that against the texts."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.sent import Sent
from lessongrader.kernel.provenance.found import Ids
from lessongrader.kernel.provenance.from_scipy import sparse
from lessongrader.kernel.provenance.strings import as_strings, stems

_FEWEST_JUDGED = 30  # rows
_MOST_JUDGED = 2000
_COMMON = 0.1  # share of the rows that a token must be in, to matter for the score
_EVERYWHERE = 0.85  # a word in more rows than this would vouch for any token
_RESERVED = {0, 1}  # tokens for padding, and for unknown words
_MORE_TELLING = 0.2  # correlation with the label that a token may have beyond any word's


def pack(inputs: Any, ids: Ids) -> Sent:
    ids, first = np.unique(ids, return_index=True)
    if texts := as_strings(inputs):
        return Sent(ids=ids, texts=tuple(texts[row] for row in first))
    matrix = sparse().csr_array(inputs.reshape(inputs.shape[0], -1), dtype=np.float32)[first]
    return Sent(
        ids=ids,
        width=matrix.shape[1],
        starts=matrix.indptr,
        columns=matrix.indices,
        values=matrix.data,
    )


def is_made_of_its_texts(sent: Sent, data: DataSet) -> bool:
    """Whether each common token stands for a word, and tells the label no better than words do.

    A token is a word of a string; a value, in sequences; and a column, in bags of words.
    """
    ids = sent.ids[:: -(-len(sent.ids) // _MOST_JUDGED)]
    if len(ids) < _FEWEST_JUDGED:
        return True
    words = _presence([stems(text) for text in data.x[ids]])
    labels = (
        _presence([{label} for label in data.y[ids]]) if data.spec.classes else data.y[ids, None]
    )
    tokens, *others = _readings(sent, ids)
    # Cutting a text short loses a word's token, but no token comes without its word.
    some, telling = (each[:, each.mean(axis=0) < _EVERYWHERE] for each in (tokens, words))
    with_word = (some.T @ telling).max(axis=1, initial=0) / some.sum(axis=0)
    best_word, best_token = (
        _correlations(each, labels).max(initial=0) for each in (words, np.hstack([tokens, *others]))
    )
    is_telling = best_token > best_word + _MORE_TELLING
    return bool((with_word < 0.9).sum() <= 0.2 * len(with_word) and not is_telling)


def _readings(sent: Sent, ids: Ids) -> list[Any]:
    """Which rows have each common token; then the other ways in which a model could read them."""
    if sent.texts:
        return [_presence([stems(text) for text in sent.rows(ids)], _COMMON)]
    matrix = sparse().vstack(
        [sparse().csr_array(sent.rows(ids[[n]])) for n in range(len(ids))], "csr"
    )
    columns, values = (
        np.split(each, matrix.indptr[1:-1]) for each in (matrix.indices, matrix.data)
    )
    by_column = _presence([each.tolist() for each in columns], _COMMON)
    by_value = _presence([set(each.tolist()) - _RESERVED for each in values], _COMMON)
    sizes = matrix[:, (matrix != 0).sum(axis=0) >= _COMMON * len(ids)].toarray()
    are_sequences = all((np.diff(each) == 1).all() for each in columns)
    return [by_value, by_column, sizes] if are_sequences else [by_column, by_value, sizes]


def _presence(rows: Sequence[Collection[Hashable]], least: float = _COMMON / 2) -> Any:
    """A column of 0 and 1 for each item that at least this share of the rows has."""
    places: dict[Hashable, int] = {}
    pairs = [
        (n, places.setdefault(item, len(places))) for n, row in enumerate(rows) for item in row
    ]
    entries = np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T
    matrix = sparse().csc_array(entries, shape=(len(rows), len(places)))
    return matrix[:, matrix.sum(axis=0) >= least * len(rows)].toarray()


def _correlations(items: Any, labels: Any) -> Any:
    """For each item, its strongest with any column of labels."""
    items, labels = (
        (each - each.mean(axis=0)) / (each.std(axis=0) + 1e-9) for each in (items, labels)
    )
    return np.abs(items.T @ labels / len(items)).max(axis=1, initial=0)
