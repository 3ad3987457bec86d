"""One submission in, its evidence out: the run, then the verification."""

import io
import os
import secrets
import socket
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, BinaryIO, Self, cast

from lessongrader.course.datasets import DataSets, OnDemand
from lessongrader.errors import LessongraderError
from lessongrader.evidence import reader
from lessongrader.evidence.collected import Evidence, task_key
from lessongrader.evidence.records import Overhead, Probe, Snapshot
from lessongrader.intake.programs import is_program
from lessongrader.intake.submission import Submission
from lessongrader.run import gpu_faults
from lessongrader.run.forkserver import Child, ask_to_prepare
from lessongrader.run.limits import MB, Limits
from lessongrader.run.needs import needs
from lessongrader.run.protocol import GpuShare, RunOptions, Start
from lessongrader.run.scratch import scratch_folder
from lessongrader.run.verification import Recomputed, Verification
from lessongrader.run.watchdog import Watchdog
from lessongrader.value import Value

_VERIFIER_SECONDS = 60
_SCRIPT_NAME = "submission.py"


class Work(Value):
    """All that a run is given, and so all that its evidence can quote.

    Hand-ins with equal work share a cache entry, so it holds no comment and no file name.
    """

    steps: tuple[str, ...]
    is_script: bool = True
    files: dict[str, bytes] = {}  # the working directory: the course's data, then the side files
    probes: dict[str, str] = {}  # source, by exercise
    hidden_probes: dict[str, str] = {}  # the whole source, where `probes` has only the open part

    @classmethod
    def of(
        cls,
        submission: Submission,
        files: dict[str, bytes],
        probes: dict[str, str],
        hidden: dict[str, str],
    ) -> Self:
        # nbclient skips an empty cell, and the kernel would then miscount the steps.
        steps = [step.code or "pass" for step in submission.steps]
        is_script = submission.kind == "script"
        return cls(
            steps=steps, is_script=is_script, files=files, probes=probes, hidden_probes=hidden
        )

    def is_hidden(self, probe: Probe) -> bool:
        is_open = f"def {probe.name}(" in self.probes.get(probe.exercise, "")
        return probe.exercise in self.hidden_probes and not is_open

    def sources(self) -> list[str]:
        """All the code that it may run."""
        helpers = (data for name, data in self.files.items() if is_program(name))
        probes = self.probes | self.hidden_probes
        return [*self.steps, *probes.values(), *(h.decode(errors="replace") for h in helpers)]


def verified(
    evidence: Evidence, datasets: DataSets, recompute: Callable[[Verification], Iterable[bytes]]
) -> Evidence:
    """Puts the verifier's outputs, which `recompute` gets as lines, in the place of the weights."""
    snapshots = {snapshot.key: snapshot for snapshot in evidence.of(Snapshot)}
    uses = [use for use in evidence.uses() if use.snapshot in snapshots and use.rows.scaling]
    tables = {name: datasets[name].fresh for name in {str(use.rows.dataset) for use in uses}}
    fresh = {name: (data.x, data.y) for name, data in tables.items() if data}
    request = Verification(
        snapshots=snapshots,
        tasks={task_key(use): use for use in uses},
        fresh_tasks={task_key(use, fresh=True): use for use in uses if use.rows.dataset in fresh},
        fresh=fresh,
    )
    lines = recompute(request) if uses else ()
    found = [Recomputed.model_validate_json(line) for line in lines if line.endswith(b"\n")]
    # The weights have served their purpose, and are most of the size.
    kept = tuple(r for r in evidence.records if not isinstance(r, Snapshot | Overhead))
    recomputed = {each.key: each.outputs for each in found}
    return evidence.model_copy(update={"records": kept, "recomputed": recomputed})


@dataclass
class Runner:
    parent: socket.socket | None  # the fork server, which a portable runner does without
    datasets: OnDemand
    scratch: Path
    hidden: tuple[Path, ...]
    options: RunOptions
    gpu: GpuShare | None = None  # for the kernel; the verifier always computes on the CPU
    meanwhile: Callable[[], None] | None = None  # is called while the warm parent imports
    seconds: dict[str, float] = field(default_factory=dict)
    peak_memory_mb: int = 0
    _needs: tuple[str, ...] = field(default=(), init=False)  # of the run, and so of its verifier

    def run(self, work: Work) -> Evidence:
        self._needs = needs(work.sources(), self.options.datasets)
        if self.parent and self.meanwhile:
            ask_to_prepare(self.parent, self._needs)
            self.meanwhile()
        evidence = self._execute(work)
        if self.gpu:
            if fault := gpu_faults.fault(evidence):
                raise LessongraderError(f"The GPU failed, and --device cpu may not ({fault})")
            evidence = evidence.model_copy(update={"gpu": self.gpu.name})
        self.seconds["record"] = sum(each.seconds for each in evidence.of(Overhead)[-1:])
        began = time.monotonic()
        evidence = verified(evidence, self.datasets, self._recompute)
        self.seconds["verify"] = time.monotonic() - began
        return evidence

    @contextmanager
    def _folder(self, files: Mapping[str, bytes]) -> Iterator[tuple[Path, IO[bytes]]]:
        """A child's folder, and a nameless file for its records, which no link can stand in for."""
        with (
            scratch_folder(self.scratch) as folder,
            tempfile.TemporaryFile("a+b", dir=folder) as out,
        ):
            for name in ("work", "sockets"):
                (folder / name).mkdir()
            for name, content in files.items():
                path = folder / "work" / name
                with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            yield folder, out

    @contextmanager
    def _child(self, start: Start, out: IO[bytes]) -> Iterator[tuple[Child, Watchdog]]:
        assert self.parent
        with Child(self.parent, [out.fileno()], start.needs) as child:
            began = time.monotonic()
            try:
                child.channel.send_bytes(start.model_dump_json().encode())
                child.channel.recv_bytes()
            except (EOFError, ConnectionError) as error:
                raise LessongraderError(f"The {start.role} did not start") from error
            self.seconds.setdefault("fork", time.monotonic() - began)
            with Watchdog(child, start.folder, start.options.limits) as watchdog:
                yield child, watchdog
        if watchdog.disk_was_full and not any(each.cause == "disk" for each in watchdog.incidents):
            raise LessongraderError(f"The disk that holds {self.scratch.parent} is full")
        self.peak_memory_mb = max(self.peak_memory_mb, watchdog.peak_memory // MB)
        out.seek(0)

    def _kernel_start(self, folder: Path, work: Work) -> Start:
        limits = self.options.limits
        if self.gpu:
            limits = limits.model_copy(update={"memory_mb": limits.memory_mb + self.gpu.HOST_MB})
        return Start(
            role="kernel",
            folder=folder,
            hidden=(*self.hidden, self.scratch),
            options=self.options.model_copy(update={"limits": limits}),
            needs=self._needs,
            gpu=self.gpu,
            key=secrets.token_hex(),
            script=_SCRIPT_NAME if work.is_script else None,
        )

    def _execute(self, work: Work) -> Evidence:
        from lessongrader.run.driver import drive  # a cached run does without Jupyter's imports

        sealed: io.BytesIO | None = None

        def rounds() -> Iterator[dict[str, str]]:
            """What the student may be told is copied before the kernel meets a hidden input."""
            nonlocal sealed
            yield work.probes
            if work.hidden_probes:
                size = min(os.fstat(out.fileno()).st_size, reader.MAX_BYTES + 1)
                sealed = io.BytesIO(os.pread(out.fileno(), size, 0))
                yield work.hidden_probes

        with self._folder(work.files) as (folder, out):
            start = self._kernel_start(folder, work)
            with self._child(start, out) as (child, watchdog):
                began = time.monotonic()
                transcript = drive(child, watchdog, start, work.steps, rounds())
                self.seconds["run"] = time.monotonic() - began
            records, flaws = reader.read(sealed or cast(BinaryIO, out), self.datasets)
            if sealed:
                out.seek(sealed.tell())
                later, _ = reader.read(cast(BinaryIO, out), self.datasets)
                records += [r for r in later if isinstance(r, Probe) and work.is_hidden(r)]
        incidents = [*watchdog.incidents, *flaws, *transcript.incidents]
        return Evidence(records=records, outputs=transcript.outputs, incidents=incidents)

    def _recompute(self, request: Verification) -> list[bytes]:
        """Recomputes the models' outputs in a process that has run no student code."""
        # Tight limits that were set for the student's code must not starve our own.
        limits = Limits(cell_seconds=max(_VERIFIER_SECONDS, self.options.limits.cell_seconds))
        options = self.options.model_copy(update={"limits": limits})
        with self._folder({}) as (folder, out):
            start = Start(
                role="verifier",
                folder=folder,
                hidden=(*self.hidden, self.scratch),
                options=options,
                needs=self._needs,
            )
            with self._child(start, out) as (child, watchdog):
                child.channel.send_bytes(request.model_dump_json().encode())
                if child.status(wait=None) == -9 and not watchdog.killed:
                    raise LessongraderError("The verifier was killed")
            return out.readlines()
