"""Holds a running child, and all that it started, to the limits."""

import os
import shutil
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from lessongrader.evidence.collected import Cause, Incident
from lessongrader.run.forkserver import Child
from lessongrader.run.limits import MB, Limits
from lessongrader.run.protocol import NOTICE

_TICK = 0.1
_DISK_EVERY = 5  # ticks
_GRACE = 5.0  # seconds in which an interrupted cell must stop
_LEAST_SHARE = 0.02  # of the wall clock that is always charged, so that every run ends
_MOST_NOTICES = 4096  # read at a time; more than the socket holds of single ones
_LOW_DISK = 32 * MB
_GROWTH = 96 * MB  # between two exact readings of the memory, each of which walks every page


class Watchdog:
    """Time is charged while the run computes or sleeps, but not while it waits for a core."""

    def __init__(self, child: Child, folder: Path, limits: Limits) -> None:
        self._child, self._folder, self._limits = child, folder, limits
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._lock = threading.RLock()
        self._notices = socket.socket(fileno=os.dup(child.channel.fileno()))
        self._step: int | None = None
        self._line = 1
        self._spent = self._step_start = self._cpu = 0.0
        self._interrupted_at: float | None = None
        self._measured_at = 0
        self._given = _disk_use(folder, limits.files)  # what was handed in is not held against it
        self.incidents: list[Incident] = []
        self.peak_memory = 0
        self.disk_was_full = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._notices.close()
        self._check_free_space()

    @property
    def killed(self) -> bool:
        return any(incident.fatal for incident in self.incidents)

    def begin(self, step: int | None) -> None:
        with self._lock:
            self._step, self._step_start, self._interrupted_at = step, self._spent, None

    def kill(self, cause: Cause, detail: str = "") -> None:
        if not self.killed:
            self._note(cause, detail, fatal=True)
        self._child.kill()

    def _note(self, cause: Cause, detail: str = "", *, fatal: bool = False) -> None:
        self._take_notices()
        self.incidents.append(
            Incident(cause=cause, step=self._step, line=self._line, detail=detail, fatal=fatal)
        )

    def _take_notices(self) -> None:
        """The student's code can write them too, so a signal goes only to the run's own group."""
        with self._lock, suppress(OSError):
            data = self._notices.recv(_MOST_NOTICES * NOTICE.size, socket.MSG_DONTWAIT)
            for pid, number in NOTICE.iter_unpack(data[: len(data) - len(data) % NOTICE.size]):
                with suppress(OSError):
                    if not pid:
                        self._line = max(number, 1)
                    elif pid > 0 and os.getpgid(pid) == self._child.pid:
                        os.kill(pid, number)

    def _watch(self) -> None:
        last, ticks = time.monotonic(), 0
        while not self._stop.wait(_TICK) and not self.killed:
            now, ticks = time.monotonic(), ticks + 1
            self._take_notices()
            group = list(self._group())
            if len(group) > self._limits.processes:
                self.kill("processes")
                return
            with self._lock:
                self._check_time(group, now - last)
            self._check_memory(group)
            if ticks % _DISK_EVERY == 0:
                self._check_disk(group)
            last = now

    def _group(self) -> Iterator[psutil.Process]:
        for pid in psutil.pids():
            with suppress(ProcessLookupError, PermissionError, psutil.Error):
                if os.getpgid(pid) == self._child.pid:
                    yield psutil.Process(pid)

    def _check_time(self, group: list[psutil.Process], elapsed: float) -> None:
        cpu = 0.0
        threads: list[Path] = []
        for process in group:
            with suppress(psutil.Error, OSError):
                cpu += sum(process.cpu_times()[:4])
                threads += Path(f"/proc/{process.pid}/task").iterdir()
        if len(threads) > self._limits.threads:
            self.kill("processes")
        wants_a_core = not self._limits.wall_clock and any(map(_is_runnable, threads))
        self._spent += max(cpu - self._cpu, elapsed * (_LEAST_SHARE if wants_a_core else 1))
        self._cpu = cpu
        if self._spent > self._limits.run_seconds + _GRACE:
            self.kill("run-time")
        elif self._interrupted_at is not None:
            if self._spent - self._interrupted_at > _GRACE:
                self.kill("cell-time")
        elif self._spent - self._step_start > self._limits.cell_seconds:
            self._interrupted_at = self._spent
            self._note("cell-time")
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGINT)

    def _check_memory(self, group: list[psutil.Process]) -> None:
        resident = private = 0
        for process in group:
            with suppress(psutil.Error):
                resident += process.memory_info().rss
        # The resident size is cheap to read but counts the parent's libraries too.
        limit = self._limits.memory_mb * MB
        if resident < min(self._measured_at + _GROWTH, limit):
            return
        self._measured_at = resident
        for process in group:
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                private += memory.uss if len(group) == 1 else memory.pss
        self.peak_memory = max(self.peak_memory, private)
        if private > limit:
            self.kill("memory")

    def _check_disk(self, group: list[psutil.Process]) -> None:
        self._check_free_space()
        size, files = _disk_use(self._folder, self._given[1] + self._limits.files)
        for process in group:  # a deleted file takes up room for as long as it is open
            with suppress(OSError):
                found = [link.stat() for link in Path(f"/proc/{process.pid}/fd").iterdir()]
                size += sum({s.st_ino: s.st_blocks * 512 for s in found if not s.st_nlink}.values())
        too_large = size - self._given[0] > self._limits.disk_mb * MB
        if too_large or files - self._given[1] > self._limits.files:
            self.kill("disk")

    def _check_free_space(self) -> None:
        self.disk_was_full |= shutil.disk_usage(self._folder).free < _LOW_DISK


def _is_runnable(thread: Path) -> bool:
    try:
        return (thread / "stat").read_bytes().rpartition(b") ")[2].startswith(b"R")
    except OSError:
        return False


def _disk_use(folder: Path, most_files: int) -> tuple[int, int]:
    """Bytes and files under a folder. One that cannot be looked into counts as too many files."""
    size = files = 0
    pending = [str(folder)]
    while pending and files <= most_files:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    files += 1
                    size += entry.stat(follow_symlinks=False).st_blocks * 512
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return size, most_files + 1
    return size, files
