"""Runs a submission in an ordinary Jupyter kernel, with the rights of whoever started it."""

import asyncio
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from lessongrader.evidence import reader
from lessongrader.evidence.collected import Cause, Evidence, Incident
from lessongrader.run.driver import feed, how_it_ended
from lessongrader.run.limits import MB, Limits
from lessongrader.run.outputs import Transcript
from lessongrader.run.protocol import Setup, Start
from lessongrader.run.runner import Runner, Work
from lessongrader.run.verification import Verification

_TICK = 0.2
_GRACE = 5.0  # seconds in which an interrupted cell must stop
_START_SECONDS = 600  # a laptop's first import of TensorFlow can take minutes


class _Manager(AsyncKernelManager):
    """Starts our own command, whatever kernels are registered on this computer."""

    command: list[str]

    @property
    def kernel_spec(self) -> KernelSpec:
        return KernelSpec(argv=[*self.command, "{connection_file}"], language="python")


class _Keeper:
    """Holds the kernel to the limits on time and memory, by means that every system has."""

    def __init__(self, manager: _Manager, limits: Limits) -> None:
        self._manager, self._limits = manager, limits
        self._popen: subprocess.Popen[bytes] = manager.provisioner.process  # type: ignore[union-attr]
        self._process = psutil.Process(self._popen.pid)
        self._libraries = self._memory()
        self._began = time.monotonic()
        self.incidents: list[Incident] = []
        self.begin(None)

    def begin(self, step: int | None) -> None:
        self._step, self._step_began, self._interrupted = step, time.monotonic(), False

    def died(self) -> None:
        self._kill("crash", how_it_ended(self._popen.poll()))

    async def watch(self) -> None:
        limits = self._limits
        while True:
            await asyncio.sleep(_TICK)
            overdue = time.monotonic() - self._step_began - limits.cell_seconds
            if self._memory() - self._libraries > limits.memory_mb * MB:
                self._kill("memory")
            elif time.monotonic() - self._began > limits.run_seconds + _GRACE:
                self._kill("run-time")
            elif overdue > 0 and not self._interrupted:
                self._interrupted = True
                self.incidents.append(Incident(cause="cell-time", step=self._step))
                await self._manager.interrupt_kernel()
            elif overdue > _GRACE:
                self._kill("cell-time")

    def end(self) -> None:
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()

    def _kill(self, cause: Cause, detail: str = "") -> None:
        if not any(incident.fatal for incident in self.incidents):
            self.incidents.append(Incident(cause=cause, step=self._step, detail=detail, fatal=True))
        self.end()

    def _family(self) -> list[psutil.Process]:
        try:
            return [*self._process.children(recursive=True), self._process]
        except psutil.Error:
            return []

    def _memory(self) -> int:
        resident = 0
        for process in self._family():
            with suppress(psutil.Error):
                resident += process.memory_info().rss
        return resident


class PortableRunner(Runner):
    def _command(self, start: Start) -> list[str]:
        # In the child's own folder, since other hand-ins share the pool's scratch folder.
        setup_file = Setup(datasets=self.datasets.specs, scratch=start.folder).save()
        (start_file := start.folder / "start.json").write_bytes(start.model_dump_json().encode())
        program = [sys.executable, "-P", "-m", "lessongrader.kernel.ordinary"]
        return [*program, str(setup_file), str(start_file)]

    def _execute(self, work: Work) -> Evidence:
        with self._folder(work.files) as (folder, _):
            command = self._command(self._kernel_start(folder, work))
            transcript, incidents = asyncio.run(self._drive(command, folder, work))
            with (folder / "out").open("rb") as out:
                records, flaws = reader.read(out, self.datasets)
        incidents = [*incidents, *flaws, *transcript.incidents]
        return Evidence(records=records, outputs=transcript.outputs, incidents=incidents)

    async def _drive(
        self, command: list[str], folder: Path, work: Work
    ) -> tuple[Transcript, list[Incident]]:
        manager = _Manager(connection_file=str(folder / "sockets" / "kernel.json"))
        manager.command = command
        await manager.start_kernel(stdout=subprocess.DEVNULL)
        kernel = manager.client()
        try:
            kernel.start_channels()
            await kernel.wait_for_ready(_START_SECONDS)
            kernel.allow_stdin = False
            keeper, began = _Keeper(manager, self.options.limits), time.monotonic()
            watching = asyncio.create_task(keeper.watch())
            probes = [work.probes, work.hidden_probes]
            transcript = await feed(kernel, work.steps, probes, keeper.begin, keeper.died)
            watching.cancel()
            keeper.end()
            self.seconds["run"] = time.monotonic() - began
            return transcript, keeper.incidents
        finally:
            kernel.stop_channels()
            await manager.shutdown_kernel(now=True)

    def _recompute(self, request: Verification) -> list[bytes]:
        with self._folder({}) as (folder, _):
            start = Start(role="verifier", folder=folder, hidden=(), options=self.options)
            subprocess.run(
                self._command(start),
                input=request.model_dump_json().encode(),
                stdout=subprocess.DEVNULL,
                timeout=Limits().run_seconds,
                check=True,
            )
            return (folder / "out").read_bytes().splitlines(keepends=True)
