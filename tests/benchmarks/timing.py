"""Times a command from its start to its exit."""

import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.5


class InvalidRunError(Exception):
    """A grader did not do the work, so its time means nothing."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidRunError(message)


@dataclass(frozen=True)
class Timed:
    seconds: float
    lines: list[tuple[float, str]]  # what it printed, each line with the time since the start
    largest_mb: int  # resident memory of its largest process
    parents_mb: int  # resident memory of itself and its direct children together, if watched


def timed(
    command: Sequence[object],
    environment: Mapping[str, str],
    cwd: Path,
    watch_parents: bool = False,
) -> Timed:
    words, sizes, done = [str(word) for word in command], [0], threading.Event()
    began = time.monotonic()
    with subprocess.Popen(
        words,
        env=environment,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        if watch_parents:
            threading.Thread(target=_watch, args=(process.pid, sizes, done), daemon=True).start()
        lines = [(time.monotonic() - began, line) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
    done.set()
    ending = "".join(line for _, line in lines[-15:])
    require(not process.returncode, f"`{' '.join(words)}` failed:\n{ending}")
    return Timed(seconds, lines, usage.ru_maxrss // 2**10, max(sizes) // 2**20)


def _watch(pid: int, sizes: list[int], done: threading.Event) -> None:
    while not done.wait(_SECONDS_BETWEEN_SAMPLES):
        with suppress(psutil.Error):
            top = psutil.Process(pid)
            sizes.append(sum(each.memory_info().rss for each in (top, *top.children())))
