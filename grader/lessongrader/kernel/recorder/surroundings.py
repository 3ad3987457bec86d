"""Records what is plotted or written in a figure, and when the student reads the clock."""

import re
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lessongrader.evidence.records import Captioned, Clock, Interval, Plotted
from lessongrader.kernel.recorder.journal import Journal

_LONGEST_SERIES = 5_000
_MOST_SERIES = 5_000
_MOST_CLOCKS = 5_000
_WORDY = re.compile(r"[^\W\d]|%")


def install(journal: Journal) -> None:
    _watch_plots(journal)
    _watch_captions(journal)
    _watch_clock(journal)


def _watch_plots(journal: Journal) -> None:
    room = iter(range(_MOST_SERIES))

    def note(*series: Any) -> None:
        for values in (np.ravel(np.asarray(each, np.float64)) for each in series):
            if 0 < len(values) <= _LONGEST_SERIES and next(room, None) is not None:
                journal.write(Plotted(site=journal.site(), values=values))

    def bars(container: Any, *_: object, **__: object) -> None:
        note(container.datavalues)

    watched: dict[str, Callable[..., None]] = {
        "add_line": lambda line, *_, **__: note(
            line.get_ydata(orig=False), line.get_xdata(orig=False)
        ),
        "scatter": lambda points, *_, **__: note(*np.asarray(points.get_offsets()).T),
        "bar": bars,
    }
    for name, watch in watched.items():
        journal.after(Axes, name, watch, matters=False)


def _watch_captions(journal: Journal) -> None:
    room = iter(range(_MOST_SERIES))

    def note(caption: Any, *_: object, **__: object) -> None:
        text = caption.get_text()[:200]
        # A bare number, such as one of a heat map's hundred, does not say what it is.
        if re.search(r"\d", text) and _WORDY.search(text) and next(room, None) is not None:
            journal.write(Captioned(site=journal.site(), text=text))

    for name in ("set_title", "set_xlabel", "text", "annotate"):
        journal.after(Axes, name, note, matters=False)
    for name in ("suptitle", "text"):
        journal.after(Figure, name, note, matters=False)


class _Reading(float):
    """A time that tells which other one is subtracted from it."""

    number: int
    journal: Journal

    def __sub__(self, other: float) -> float:
        if isinstance(other, _Reading):
            self.journal.write(Interval(start=other.number, end=self.number))
        return super().__sub__(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


def _watch_clock(journal: Journal) -> None:
    numbers = iter(range(_MOST_CLOCKS))
    _Reading.journal = journal

    def watched(clock: Callable[[], Any]) -> Callable[[], Any]:
        def read() -> Any:
            caller, now = sys._getframe(1).f_code.co_filename, clock()
            if journal.is_students(caller) and (number := next(numbers, None)) is not None:
                journal.write(Clock(site=journal.site(), number=number, in_call=journal.busy))
                if isinstance(now, float):
                    now = _Reading(now)
                    now.number = number
            return now

        return read

    time.perf_counter = timeit.default_timer = watched(time.perf_counter)
    time.perf_counter_ns = watched(time.perf_counter_ns)
