"""A CSV file in which some cells are replaced, and every other byte stays as it was."""

import csv
import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lessongrader.errors import UsageError

_DELIMITERS = ",;\t"
_ROWS_TO_TELL = 20
_DECIMAL = re.compile(r"\d+([.,])\d\d?")
_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[., \xa0\u202f']\d{3})+)(?:[.,](\d+))?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

Rows = Sequence[Sequence[str]]


class Record(NamedTuple):
    line: int  # on which it starts, from 1
    cells: list[str]
    text: str  # as in the file, with its line end


class Sheet:
    def __init__(self, path: Path, recognises: Callable[[Rows], bool], expected: str) -> None:
        """The delimiter is the one under which the first rows are recognised."""
        self.path = path
        try:
            data = path.read_bytes()
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}.") from error
        # Ids and grades are ASCII, so the bytes of a Windows code page can pass through unread.
        self._encoding = json.detect_encoding(data)
        try:
            text = data.decode(self._encoding, "surrogateescape")
        except UnicodeDecodeError as error:
            raise UsageError(f"{path} is not text: save it as CSV.") from error
        self._lines = io.StringIO(text, newline="").readlines()
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        fitting = (each for each in _DELIMITERS if recognises(self._first_rows(each)))
        self.delimiter = next(fitting, "")
        if not self.delimiter:
            raise UsageError(f"{path} is not {expected}.")
        self.records = self._read()
        self.rows = [[cell.strip() for cell in record.cells] for record in self.records]

    def fault(self, row: int, cause: str) -> UsageError:
        return UsageError(f"{self.path}, line {self.records[row].line}: {cause}")

    def _first_rows(self, delimiter: str) -> Rows:
        rows = ([c.strip() for c in row] for row in csv.reader(self._lines, delimiter=delimiter))
        return list(islice(filter(any, rows), _ROWS_TO_TELL))

    def _read(self) -> list[Record]:
        reader = csv.reader(self._lines, delimiter=self.delimiter, strict=True)
        records, start = [], 0
        try:
            for cells in reader:
                text = "".join(self._lines[start : reader.line_num])
                records.append(Record(start + 1, cells, text))
                start = reader.line_num
        except csv.Error as error:
            raise UsageError(f"{self.path}, line {start + 1}: a quote is out of place.") from error
        return records

    def _decimal_mark(self, column: int) -> str:
        """The one that the column uses, or else the file."""
        cells = [cell_of(row, column) for row in self.rows] + [c for r in self.rows for c in r]
        usual = "," if self.delimiter == ";" else "."
        return next((found[1] for found in map(_DECIMAL.fullmatch, cells) if found), usual)

    def filled(self, column: int, values: Mapping[int, float]) -> bytes:
        """The file with these numbers, by row, in one column."""
        mark = self._decimal_mark(column)
        texts = [record.text for record in self.records]
        for row, value in values.items():
            cell = f"{value:.2f}".replace(".", mark)
            texts[row] = self._replaced(self.records[row], column, cell)
        return "".join(texts).encode(self._encoding, "surrogateescape")

    def _replaced(self, record: Record, column: int, value: str) -> str:
        start = end = 0
        for index, cell in enumerate(record.cells[: column + 1]):
            start = end + bool(index)
            quotes = 2 + cell.count('"') if record.text.startswith('"', start) else 0
            end = start + len(cell) + quotes
        missing = column + 1 - len(record.cells)
        if self.delimiter in value or (missing <= 0 and record.text.startswith('"', start)):
            value = f'"{value}"'
        if missing > 0:
            start, value = end, self.delimiter * missing + value
        return record.text[:start] + value + record.text[end:]


def cell_of(row: Sequence[str], column: int) -> str:
    """A spreadsheet may leave out the empty cells at the end of a row."""
    return row[column] if column < len(row) else ""


def number_in(cell: str) -> float | None:
    """None unless it is plainly one number: 1,000 may be one or a thousand."""
    found = _NUMBER.fullmatch(cell)
    if not found or _AMBIGUOUS.fullmatch(cell):
        return None
    return float(f"{re.sub(r'[^0-9]', '', found[1])}.{found[2] or 0}")
