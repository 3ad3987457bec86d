"""The grader's recorder, installed in a kernel that the student started."""

import io
import os
import random
import sys
import tempfile
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, cast

from lessongrader.course.settings import DataSpec
from lessongrader.evidence import reader
from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Load, Probe, Snapshot
from lessongrader.intake.handin import HandIn
from lessongrader.intake.submission import Cell, Step, Submission
from lessongrader.kernel import adapters, app, probing, verifier
from lessongrader.kernel.habits import loaders, reused_names
from lessongrader.kernel.preload import preload
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.recorder.journal import Journal
from lessongrader.result.model import Output
from lessongrader.run.needs import DATA
from lessongrader.run.outputs import Transcript
from lessongrader.run.protocol import RunOptions
from lessongrader.run.runner import verified
from lessongrader.run.verification import Verification

_SHOWING = {"stream", "display_data", "execute_result"}
_LIBRARIES = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_STANDARD_LIBRARY = str(Path(os.__file__).parent)
_GRADER = str(Path(__file__).parents[1])


class _Journal(Journal):
    """Cells keep the file names that the kernel gave them, on which its debugger relies."""

    def __init__(self, out: BinaryIO, locator: Locator) -> None:
        super().__init__(out, locator)
        self.steps_by_file: dict[str, int] = {}

    def list_files(self) -> list[Path]:
        """As they would be handed in. This is bounded, since the folder may be a whole home."""
        entries = HandIn.of(Path.cwd()).entries
        return sorted(Path(os.fsdecode(each.location)) for each in entries if each.kind == "file")

    def step_of(self, file_name: str) -> int | None:
        return self.steps_by_file.get(file_name)

    def is_students(self, file_name: str) -> bool:
        if file_name in self.steps_by_file or file_name.startswith("<timed "):
            return True
        # Python and its packages often lie below a student's working directory.
        installed = any(folder in file_name for folder in _LIBRARIES)
        installed = installed or file_name.startswith((_STANDARD_LIBRARY, _GRADER))
        return not installed and super().is_students(file_name)


@dataclass
class _Execution:
    source: str
    count: int  # the number in `In [n]`
    cell_id: str | None
    transcript: Transcript = field(default_factory=Transcript)


class Recording:
    """Each execution of a cell is a step."""

    def __init__(self, shell: Any, datasets: Mapping[str, DataSpec], trains: bool) -> None:
        self._shell = shell
        self._out = cast(BinaryIO, tempfile.TemporaryFile("a+b"))  # noqa: SIM115 - kept open
        # A NumPy exercise is spared TensorFlow's start and its warnings. It can still import it.
        locator = preload(datasets) if trains else preload(datasets, (DATA,))
        self._journal = _Journal(self._out, locator)
        self.datasets = self._journal.locator.datasets
        self._executions: list[_Execution] = []
        self._listening = True
        adapters.install(self._journal)
        loaders.install(self._journal)
        reused_names.install(shell)
        self._follow_cells()
        self._follow_outputs()
        self._follow_tables()

    def seed(self) -> None:
        app.seed_everything(RunOptions().seed)

    def _follow_cells(self) -> None:
        shell, journal = self._shell, self._journal
        typed, cache = shell.history_manager.input_hist_raw, shell.compile.cache

        def begin(execution: _Execution) -> None:
            self._executions.append(execution)
            journal.step += 1

        def before(info: Any) -> None:
            if info.store_history:  # otherwise a magic or the editor runs it
                begin(_Execution(info.raw_cell, len(typed), getattr(info, "cell_id", None)))

        def after(result: Any) -> None:
            journal.settle()
            self._flush()
            error = result and (result.error_before_exec or result.error_in_exec)
            if error and result.info.store_history:
                journal.raised(error)

        def named(*args: Any, **kwargs: Any) -> str:
            name: str = cache(*args, **kwargs)
            journal.steps_by_file[name] = journal.step
            return name

        # The cell that called `record` is under way, and may hold the student's code too.
        own_id = shell.parent_header.get("metadata", {}).get("cellId")
        begin(_Execution(typed[-1], len(typed) - 1, own_id))
        for frame, _ in traceback.walk_stack(None):
            if frame.f_globals is shell.user_global_ns:
                journal.steps_by_file[frame.f_code.co_filename] = journal.step
        shell.events.register("pre_run_cell", before)
        shell.events.register("post_run_cell", after)
        shell.compile.cache = named

    def _follow_outputs(self) -> None:
        """Listens to the kernel's messages, which are what the grader's own run reads."""
        session = self._shell.kernel.session
        send = session.send

        def heard(*args: Any, **kwargs: Any) -> Any:
            message = send(*args, **kwargs)
            if self._listening and message and message["header"]["msg_type"] in _SHOWING:
                content = message["content"]
                if "image/png" not in content.get("data", {}):  # the notebook shows these already
                    self._executions[-1].transcript.add(message["header"]["msg_type"], content)
            return message

        session.send = heard

    def _follow_tables(self) -> None:
        journal = self._journal
        tables = {d.spec.file.name: name for name, d in self.datasets.items() if not d.spec.keras}

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event == "open" and not journal.busy and isinstance(args[0], str | Path):
                with journal.observing(matters=False):
                    name = tables.get(Path(args[0]).name)
                    if name and journal.locator.is_file_of(name, Path(args[0])):
                        journal.write(Load(site=journal.site(), dataset=name))

        sys.addaudithook(audit)

    def _flush(self) -> None:
        sys.stdout.flush()
        sys.stderr.flush()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Feedback quotes the right figures, which must not then count as shown by the student."""
        self._flush()
        self._listening = False
        state = random.getstate()  # Keras draws each new layer's seed from it
        try:
            with self._journal.inside():
                yield
        finally:
            random.setstate(state)
            self._flush()
            self._listening = True

    def _current(self) -> set[int]:
        """A cell that was run again counts only as it was run last."""
        return set({e.cell_id or step: step for step, e in enumerate(self._executions)}.values())

    def submission(self) -> Submission:
        current = [self._executions[step] for step in sorted(self._current())]
        return Submission(
            name="",
            kind="notebook",
            cells=[Cell(number=e.count, kind="code", source=e.source) for e in current],
            steps=[Step(source=e.source, cell=e.count) for e in self._executions],
            passages=(),
            side_files={},
        )

    def evidence(self, probes: Mapping[str, str]) -> Evidence:
        self._journal.settle()
        if probes:
            self._shell.events.trigger("post_execute")  # shows open figures, which probes close
            self._journal.given = self._journal.list_files()  # with what was uploaded since
        for exercise, source in probes.items():
            probing.run(exercise, source, self._shell.user_ns, self._journal)
        self._out.seek(0)
        records, flaws = reader.read(self._out, self.datasets)
        self._out.seek(0, os.SEEK_END)
        current = self._current()
        outputs: dict[int, tuple[Output, ...]] = {}
        for step in current:
            transcript = self._executions[step].transcript
            transcript.finish(step)
            outputs |= transcript.outputs
        kept = [r for r in records if isinstance(r, Snapshot | Probe) or r.site.running in current]
        evidence = Evidence(records=kept, outputs=outputs, incidents=flaws)
        return verified(evidence, self.datasets, self._recompute)

    def _recompute(self, request: Verification) -> list[bytes]:
        out = io.BytesIO()
        verifier.recompute(request, self.datasets, out)
        return out.getvalue().splitlines(keepends=True)
