"""Reads the recorder's stream. The student's code could write to it too, so nothing is assumed."""

from functools import cache
from typing import BinaryIO

import numpy as np
from pydantic import TypeAdapter

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.collected import Incident
from lessongrader.evidence.records import (
    CrossValidation,
    Decisions,
    Plotted,
    Record,
    Rows,
    ScalerFit,
    Scoring,
    Training,
    Use,
)
from lessongrader.evidence.scaling import MOST_TERMS, Scaling

MAX_BYTES = 256 * 2**20
MAX_RECORDS = 100_000


@cache
def adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def read(stream: BinaryIO, datasets: DataSets) -> tuple[list[Record], list[Incident]]:
    """The sound records, and what was wrong with the rest."""
    records: list[Record] = []
    incidents = set()
    budget = MAX_BYTES
    for _ in range(MAX_RECORDS):
        line = stream.readline(budget)
        budget -= len(line)
        if not line.endswith(b"\n"):  # the end, the limit, or a record cut off by a crash
            break
        if line.isspace():
            continue
        try:
            record = adapter().validate_json(line)
            _check(record, datasets)
        except (ValueError, LookupError):
            incidents.add(Incident(cause="corrupt"))
        else:
            records.append(record)
    if stream.read(1):
        incidents.add(Incident(cause="evidence"))
    return records, sorted(incidents, key=lambda incident: incident.cause)


def _need(condition: object) -> None:
    if not condition:
        raise ValueError("the record contradicts itself")


def _check(record: Record, datasets: DataSets) -> None:
    """Holds a record to what the judge takes for granted."""
    match record:
        case Training():
            if record.train:
                _check_rows(record.train, datasets)
            if scaling := record.architecture.seen_scaling:
                _check_scaling(scaling, datasets[str(record.train and record.train.dataset)])
            if record.validation:
                _check_use(record.validation, datasets)
        case Scoring():
            _check_use(record.use, datasets)
        case ScalerFit() | CrossValidation():
            _check_rows(record.rows, datasets)
        case Plotted():
            _need(record.values.ndim == 1 and record.values.dtype == np.float64)
        case Decisions():
            _need(record.predicted.ndim == 1 and record.predicted.dtype == np.uint8)
            _need(record.truth is None or record.truth.shape == record.predicted.shape)


def _check_use(use: Use, datasets: DataSets) -> None:
    _check_rows(use.rows, datasets)
    if use.claimed is not None:
        _need(use.claimed.ndim == 2 and use.claimed.size and use.claimed.dtype == np.float32)
        _need(len(use.claimed) == len(use.rows.ids))


def _check_rows(rows: Rows, datasets: DataSets) -> None:
    _need(rows.ids.ndim == 1 and rows.ids.size and rows.ids.dtype == np.int32)
    _need(rows.targets is None or rows.targets.shape == rows.ids.shape)
    _need(rows.ambiguous is None or (rows.ambiguous.ndim == 1 and rows.ambiguous.dtype == np.int32))
    if rows.dataset is None:
        _need(rows.ids.max() < 0 and rows.scaling is None and rows.sources is None)
        return
    data = datasets[rows.dataset]
    _need(rows.ids.max() < len(data.y) and (rows.ids.max() >= 0 or rows.sources is not None))
    if sources := rows.sources:
        _need(sources.ids.ndim == 1 and sources.ids.size and sources.ids.dtype == np.int32)
        _need(sources.ids.min() >= 0 and sources.ids.max() < len(data.y))
        _need(sources.targets is None or sources.targets.shape == sources.ids.shape)
    if rows.scaling:
        _need(rows.ids.min() >= 0)
        _check_scaling(rows.scaling, data)
        if sent := rows.scaling.sent:
            _need(np.array_equal(sent.ids, np.unique(rows.ids)))


def _check_scaling(scaling: Scaling, data: DataSet) -> None:
    _need(scaling.gain.ndim == scaling.offset.ndim == 1)
    _need(scaling.columns is None or 0 < len(scaling.columns) <= 4096)
    _need(all(each.ndim == 2 and each.size <= 2 * len(data.y) for each in scaling.lookups.values()))
    for terms in scaling.mixes.values():
        _need(scaling.columns and terms.shape[1:] == (4,) and 0 < len(terms) <= MOST_TERMS)
        _need(np.isfinite(terms).all() and np.isin(terms[:, 2], (-1, 0, 1)).all())
        _need(np.abs(terms[:, :2]).max() < data.x.shape[1])
    _need(scaling.fills is None or scaling.fills.shape == scaling.offset.shape)
    _need(all(abs(column) < 2**31 for column in scaling.columns or ()))
    _need(bool(scaling.sent) == data.is_text and (data.is_images or not scaling.resize))
    _need(scaling.lags is None or len(scaling.lags) == len(scaling.columns or ()) > 0)
    _need(all(abs(lag) < len(data.y) for lag in scaling.lags or ()))
    with np.errstate(all="ignore"):
        _need(scaling.sent or not np.isinf(scaling.apply(data, np.zeros(1, int))).any())
