"""Shows that something is happening."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_LOG_EVERY = 30  # seconds


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A live bar on a terminal; in a log, a line at the start and then twice a minute at most."""
    if not sys.stderr.isatty():
        yield _logger(label)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(
            task, completed=done, total=total, description=f"{label}: {done} of {total}"
        )


def _logger(label: str) -> Callable[[int, int], None]:
    due = monotonic()

    def log(done: int, total: int) -> None:
        nonlocal due
        if total and monotonic() >= due:
            due = monotonic() + _LOG_EVERY
            print(f"{label}: {done} of {total}", file=sys.stderr)

    return log
