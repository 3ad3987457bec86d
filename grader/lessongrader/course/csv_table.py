"""Reads a CSV file as spreadsheets and people save it. Every fault is a ValueError."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 20
_GAPS = {"", "-", "?", "#n/a", "<na>", "n/a", "na", "nan", "none", "null", "inf", "-inf"}
_GAPS |= {"infinity", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
_NEGATIVE = re.compile(r"^(?:\((.+)\)|(.+)-|\N{MINUS SIGN}(.+))$")
_UNITS = re.compile(r"[\s$€£¥%']")
# By decimal mark. The other mark may group thousands.
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{other}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def plain(name: str) -> str:
    """The form in which names of columns and classes are compared."""
    return " ".join(name.split()).casefold()


def is_gap(cell: str) -> bool:
    return cell.casefold() in _GAPS


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[str]
    lines: Sequence[int]
    decimal_marks: str  # the likelier first

    def numbers(self) -> NDArray[np.float64] | None:
        """With NaN for gaps. None for a column of categories."""
        texts = {
            cell: _NEGATIVE.sub(r"-\1\2\3", _UNITS.sub("", unicodedata.normalize("NFKC", cell)))
            for cell in set(self.cells)
            if not is_gap(cell)
        }
        misfits = {
            mark: {cell for cell, text in texts.items() if not _NUMBERS[mark].fullmatch(text)}
            for mark in self.decimal_marks
        }
        mark = min(misfits, key=lambda mark: len(misfits[mark]))
        if not misfits[mark]:
            point = str.maketrans({".": "", ",": ""} | {mark: "."})
            values = {cell: float(text.translate(point)) for cell, text in texts.items()}
            return np.array([values.get(cell, np.nan) for cell in self.cells])
        # A few levels such as 0, 1, 2 and "3+" are categories; a word among measurements is a slip.
        are_measured = len(texts) > 12 or any(
            mark in texts[c] for c in texts.keys() - misfits[mark]
        )
        if are_measured and 2 * len(misfits[mark]) < len(texts):
            raise self.fault(misfits[mark])
        return None

    def fault(self, misfits: set[str]) -> ValueError:
        row = next(row for row, cell in enumerate(self.cells) if cell in misfits)
        return ValueError(
            f"line {self.lines[row]} has {self.cells[row]!r} in the column {self.name!r}, where a "
            "number belongs. Correct it, or list a column that is no feature under `ignore`."
        )


def read(content: bytes, label: str, wanted: Sequence[str]) -> list[Column]:
    """The named columns, of the rows that have a label. The header is the row that names it."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not UTF-8 text ({error}). Save it as 'CSV UTF-8'.") from error
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    delimiter, skipped, header = _header(text, [label, *wanted])
    place = [plain(name) for name in header].index(plain(label))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, lines = [], []
    for row in reader:
        cells = [cell.strip() for cell in row] + [""] * (len(header) - len(row))
        if reader.line_num <= skipped or cells == header:
            continue
        if any(cells[len(header) :]):
            raise ValueError(
                f"line {reader.line_num} has more cells than the header. "
                f"Put quotes around a cell that holds {delimiter!r}."
            )
        if cells[place] and sum(map(bool, cells)) > 1:
            rows.append(cells)
            lines.append(reader.line_num)
    marks = ",." if delimiter == ";" else ".,"
    return [
        Column(name, [row[index] for row in rows], lines, marks)
        for index, name in enumerate(header)
        if name  # pandas saves its index under no name
    ]


def _header(text: str, names: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, the header's line and its cells."""
    widest: list[str] = []
    for delimiter in _DELIMITERS:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for _, row in zip(range(_MOST_TITLE_ROWS), reader, strict=False):
            cells = [cell.strip() for cell in row]
            if sum(map(bool, cells)) > 1 and set(map(plain, names)) <= set(map(plain, cells)):
                return delimiter, reader.line_num, cells
            widest = max(widest, cells, key=len)
    raise ValueError(f"`label`, `text` and `ignore` must name its columns, {widest}.")
