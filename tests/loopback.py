"""A real Dask scheduler and its workers, as processes that listen on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Cluster(ExitStack):
    """Each process has a folder of its own, for its cache, its temporary files and its log."""

    def __init__(self, folder: Path, protocol: str = "tcp") -> None:
        super().__init__()
        self.folder, self._protocol = folder, protocol
        self._file = folder / "scheduler.json"
        self.processes: dict[str, psutil.Popen] = {}

    def start(self, *workers: str) -> str:
        """Returns the scheduler's address, once the workers have joined."""
        self._run("scheduler", "dask_scheduler", ["--port", "0"], {})
        for name in workers:
            self.add_worker(name)
        for name in workers:
            self.await_worker(name)
        return json.loads(self._file.read_bytes())["address"]

    def add_worker(self, name: str, **environment: str) -> None:
        self._run(name, "dask_worker", ["--no-nanny", "--nthreads", "1"], environment)

    def await_worker(self, name: str) -> None:
        wait_until(lambda: "Registered to" in (self.folder / name / "log").read_text())

    def _run(self, name: str, module: str, options: list[str], environment: dict[str, str]) -> None:
        home = self.folder / name
        home.mkdir(parents=True)
        command = [sys.executable, "-m", f"distributed.cli.{module}", *_LOOPBACK, *options]
        command += ["--protocol", self._protocol, "--scheduler-file", self._file]
        own = {"TMPDIR": str(home), "LESSONGRADER_CACHE": str(home / "cache")}
        with (home / "log").open("wb") as log:
            self.processes[name] = psutil.Popen(
                command,
                cwd=home,
                env={**os.environ, **own, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.callback(self.kill, name)

    def kill(self, name: str) -> list[psutil.Process]:
        """As a node's failure would. Returns its descendants, which must end by themselves."""
        process, descendants = self.processes[name], []
        with suppress(psutil.NoSuchProcess):
            descendants = process.children(recursive=True)
            process.kill()
        process.wait()
        return descendants
