"""Shows that something is happening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A live bar on a terminal; in a log, a line for each tenth."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
    live = console.is_terminal
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=4, disable=not live
    ) as bar:
        task = bar.add_task(label, total=None)

        def update(done: int, total: int) -> None:
            text = f"{label}: {done} of {total}"
            bar.update(task, completed=done, total=total, description=text)
            if not live and done % max(1, total // 10) == 0:
                console.print(text, highlight=False)

        yield update
