"""Records what is printed, plotted or written in a figure, and when the clock is read."""

import re
import sys
import time
import timeit
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
import wrapt

from lessongrader.evidence.records import Captioned, Clock, Interval, Plotted, Printed
from lessongrader.kernel.recorder.journal import Journal

_LONGEST_SERIES = 20_000
_MOST_RECORDS = 5_000  # of each kind
_WORDY = re.compile(r"[^\W\d]|%")
_FRACTION = re.compile(r"[.,]\d|\d ?%")


def install(journal: Journal) -> None:
    wrapt.register_post_import_hook(lambda _: _watch_plots(journal), "matplotlib.figure")
    wrapt.register_post_import_hook(lambda _: _watch_captions(journal), "matplotlib.figure")
    _watch_printing(journal)
    _watch_clock(journal)


def _watch_printing(journal: Journal) -> None:
    """The text itself reaches the grader as the cell's output. This adds the line that wrote it."""
    write, room = sys.stdout.write, iter(range(_MOST_RECORDS))

    def noted(text: Any) -> int:
        is_figure = not journal.busy and isinstance(text, str) and _FRACTION.search(text[:2000])
        if is_figure and next(room, None) is not None:
            with journal.observing(matters=False):
                codes = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
                own = (code for code in codes if journal.is_students(code.co_filename))
                is_literal = any(text in code.co_consts for code in own)
                journal.write(Printed(site=journal.site(), text=text[:200], is_literal=is_literal))
        return write(text)

    sys.stdout.write = noted  # type: ignore[method-assign]


def _watch_plots(journal: Journal) -> None:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.lines import Line2D

    room = iter(range(_MOST_RECORDS))

    def note(*series: Any, label: str = "") -> None:
        for values in (np.ravel(np.asarray(each, np.float64)) for each in series):
            if 0 < len(values) <= _LONGEST_SERIES and next(room, None) is not None:
                journal.write(Plotted(site=journal.site(), values=values, label=label[:200]))

    def bars(container: Any, *_: object, **__: object) -> None:
        note(container.datavalues)

    def legend(_: None, _legend: Any, _parent: Any, handles: Any, labels: Any, **__: Any) -> None:
        for line, label in zip(handles, labels, strict=False):
            if isinstance(line, Line2D):
                note(line.get_ydata(orig=False), label=str(label))

    journal.after(Legend, "__init__", legend, matters=False)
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
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    room = iter(range(_MOST_RECORDS))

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
        seconds = super().__sub__(other)
        if isinstance(other, _Reading):
            self.journal.write(Interval(start=other.number, end=self.number, seconds=seconds))
        return seconds

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


def _watch_clock(journal: Journal) -> None:
    _Reading.journal = journal

    def watched(clock: Callable[[], Any]) -> Callable[[], Any]:
        def read() -> Any:
            caller, now = sys._getframe(1).f_code.co_filename, clock()
            if journal.is_students(caller) and (number := journal.clocks) < _MOST_RECORDS:
                journal.clocks += 1
                journal.write(Clock(site=journal.site(), number=number))
                if isinstance(now, float):
                    now = _Reading(now)
                    now.number = number
            return now

        return read

    time.perf_counter = timeit.default_timer = watched(time.perf_counter)
    time.perf_counter_ns = watched(time.perf_counter_ns)
