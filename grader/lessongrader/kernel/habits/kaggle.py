"""Writes the course's images as the CSV files that Kaggle and Colab have, when one is asked for."""

import tempfile
from pathlib import Path

import numpy as np

from lessongrader.evidence.records import Load
from lessongrader.kernel.habits import loaders, served
from lessongrader.kernel.recorder.journal import Journal

_ROWS_AT_A_TIME = 5_000
_CELLS = np.array([f"{value}," for value in range(256)], "S4")  # padded with NULs


class CsvFiles:
    def __init__(self, journal: Journal, assigned: tuple[str, ...]) -> None:
        self._journal = journal
        self._offered = loaders.offered(journal)
        self._only_mnist = assigned == (self._offered.get("mnist"),)
        self._written: dict[str, Path] = {}

    def find(self, parts: tuple[str, ...]) -> Path | None:
        """From the names in a path, in lower case."""
        endings = ["/".join(parts[-2:]), parts[-1]]
        if self._only_mnist:
            endings.append(f"{served.COMPETITION}/{parts[-1]}")
        ending = next((each for each in endings if each in served.CSV_FILES), None)
        if not ending or (file := served.CSV_FILES[ending]).dataset not in self._offered:
            return None
        name = self._offered[file.dataset]
        if ending not in self._written:
            self._written[ending] = self._write(name, file, Path(tempfile.mkdtemp(), parts[-1]))
        self._journal.write(Load(site=self._journal.site(), dataset=name))
        return self._written[ending]

    def _write(self, name: str, file: served.Csv, path: Path) -> Path:
        data = self._journal.locator.datasets[name]
        count = len(data.y)
        order = np.random.default_rng(0).permutation(count) if file.mixed else np.arange(count)
        rows = order[file.rows]
        table = data.x.reshape(count, -1)[rows]
        if file.labelled:
            table = np.column_stack([data.y[rows].astype(np.uint8), table])
        else:
            self._journal.unlabelled[name] = rows
        with path.open("wb") as out:
            if file.pixels:
                out.write(",".join(("label",) * file.labelled + file.pixels).encode() + b"\n")
            # Many times faster than np.savetxt, whose time the student would be charged.
            for start in range(0, len(table), _ROWS_AT_A_TIME):
                cells = _CELLS[table[start : start + _ROWS_AT_A_TIME]]
                cells[:, -1] = np.char.replace(cells[:, -1], b",", b"\n")
                out.write(cells.tobytes().translate(None, b"\0"))
        return path
