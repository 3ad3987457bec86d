"""Writes records as they happen, each with its place in the student's code."""

import os
import re
import sys
import time
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from itertools import count
from pathlib import Path
from types import FrameType
from typing import Any, BinaryIO

import numpy as np

from lessongrader.evidence.records import Event, Raised, Rows, Site, Unobserved
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.recorder.lookups import failed_lookup
from lessongrader.run.outputs import shorten

_STEP_FILE = re.compile(r"<step (\d+)>")
_DEEPEST = 40


@dataclass(frozen=True)
class Trained:
    """A model, and how the student prepares its inputs."""

    model: Any
    rows: Rows
    locator: Locator

    @property
    def dataset(self) -> str:
        return self.rows.dataset or ""

    def inputs(self, ids: Any) -> Any:
        """Rows of its data set, prepared as its training rows were, or else scaled to 0-1."""
        data, scaling = self.locator.datasets[self.dataset], self.rows.scaling
        values = scaling.apply(data, ids) if scaling else data.x[ids] / data.x.max()
        return values.astype(np.float32).reshape(-1, *self.rows.shape)


class Journal:
    def __init__(self, out: BinaryIO, locator: Locator) -> None:
        self._out = out
        self._work = f"{Path.cwd()}{os.sep}"  # where the student's helper modules are
        self.given = self.list_files()
        # Digests of the given files that are the course's. None where they cannot be told apart.
        self.course_files: tuple[str, ...] | None = None
        self.locator = locator
        locator.offer(path.name for path in self.given)
        self.step = -1
        self.seconds = 0.0
        self.clocks = 0  # how often the student has read the clock
        self.on_settle: list[Callable[[], None]] = []  # each writes what it has held back
        self.busy = False  # inside a recorded call, whose own calls are not the student's
        self.in_estimator = False  # inside a scikit-learn model, whose parts are not recorded
        # For probes: the models that were trained, and the one that each function last used.
        self.trained: dict[str | None, Trained] = {}
        self.used_in: dict[str, Trained] = {}
        self.unlabelled: dict[str | None, Any] = {}  # ids that were served without their labels
        self._numbers: dict[int, int] = {}
        self._next_number = count()
        self._origins: dict[int, Site] = {}

    def write(self, event: Event) -> None:
        # The first newline ends whatever the student's code may have written to the stream.
        self._out.write(b"\n" + event.model_dump_json().encode() + b"\n")
        self._out.flush()

    def is_unlabelled(self, rows: Rows) -> bool:
        """Predictions for such rows are for a competition, and the student cannot score them."""
        served = self.unlabelled.get(rows.dataset)
        return served is not None and bool(np.isin(rows.ids, served).mean() > 0.99)

    def list_files(self) -> list[Path]:
        return sorted(path for path in Path.cwd().rglob("*") if path.is_file())

    def file_name(self) -> str:
        return f"<step {self.step}>"

    def step_of(self, file_name: str) -> int | None:
        found = _STEP_FILE.fullmatch(file_name)
        return int(found[1]) if found else None

    def is_students(self, file_name: str) -> bool:
        return file_name.startswith(("<step ", self._work))

    def site(self, frames: Iterable[tuple[FrameType, int]] | None = None) -> Site:
        """From frames listed innermost first; by default, from the stack."""
        running = max(self.step, 0)
        places: list[tuple[int, int]] = []
        functions: list[str] = []
        module: dict[str, Any] = {}
        for frame, line in traceback.walk_stack(sys._getframe()) if frames is None else frames:
            code = frame.f_code
            if (step := self.step_of(code.co_filename)) is not None:
                places.append((step, line or 1))
            elif not (places or module):
                module = self._in_module(code.co_filename, line)
            if self.is_students(code.co_filename) and code.co_name.isidentifier():
                functions.append(code.co_name[:200])
        step, line = places[0] if places else (running, 1)
        return Site(
            step=step,
            line=line,
            running=running,
            functions=functions[:_DEEPEST],
            callers=[line for _, line in places[1:_DEEPEST]],
            **module,
        )

    def _in_module(self, file_name: str, line: int | None) -> dict[str, Any]:
        if not (file_name.startswith(self._work) and self.is_students(file_name)):
            return {}
        name = Path(file_name).relative_to(self._work).as_posix()
        return {"module": name[:200], "module_line": line or 1}

    def definition(self, function: object) -> Site | None:
        """Where a function was written, if that was in a step."""
        code = getattr(function, "__code__", None)
        if code and (step := self.step_of(code.co_filename)) is not None:
            return Site(step=step, line=code.co_firstlineno, running=step)
        return None

    def raised(self, error: BaseException) -> None:
        frames = list(traceback.walk_tb(error.__traceback__))[::-1]
        site, message, lookup = self.site(frames), str(error), None
        own = [frame for frame, _ in frames if self.is_students(frame.f_code.co_filename)]
        if isinstance(error, SyntaxError):
            if module := self._in_module(error.filename or "", error.lineno):
                site, message = site.model_copy(update=module), error.msg
            elif not own:  # the step itself was refused, by the compiler or by IPython's tokenizer
                site, message = site.model_copy(update={"line": error.lineno or 1}), error.msg
        with suppress(Exception):  # it asks the student's objects, which may do anything
            lookup = failed_lookup(error, own)
        message = shorten(message, 1500, 1500).encode(errors="replace").decode()
        name = type(error).__name__[:200]
        self.write(Raised(site=site, error=name, message=message, lookup=lookup))

    def number(self, thing: object) -> int:
        """Tells objects apart for as long as the run lasts, which `id` does not."""
        if id(thing) not in self._numbers:
            self._numbers[id(thing)] = next(self._next_number)
            weakref.finalize(thing, self._numbers.pop, id(thing), None)
        return self._numbers[id(thing)]

    def note_origin(self, thing: object) -> None:
        """Feedback points at the line that made a layer or an optimiser."""
        self._origins[self.number(thing)] = self.site()

    def origin(self, thing: object) -> Site | None:
        return self._origins.get(self.number(thing))

    def settle(self) -> None:
        """Called when a step ends."""
        for write_pending in self.on_settle:
            with self.observing():
                write_pending()

    @contextmanager
    def inside(self) -> Iterator[None]:
        before, self.busy = self.busy, True
        try:
            yield
        finally:
            self.busy = before

    @contextmanager
    def observing(self, matters: bool = True) -> Iterator[None]:
        """The recorder's own work. If it fails, the run goes on and the judge is told."""
        began = time.process_time()
        try:
            with self.inside(), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                yield
        except Exception as error:  # noqa: BLE001
            if matters:
                detail = f"{type(error).__name__}: {error}"[:500]
                self.write(Unobserved(site=self.site(), why="recorder", detail=detail))
        finally:
            self.seconds += time.process_time() - began

    def after(
        self, owner: Any, name: str, note: Callable[..., None], *, matters: bool = True
    ) -> None:
        """Calls `note(result, *args, **kwargs)` after each outermost call of `owner.name`."""
        original = getattr(owner, name)

        @wraps(original)
        def noted(*args: Any, **kwargs: Any) -> Any:
            if self.busy:
                return original(*args, **kwargs)
            with self.inside():
                result = original(*args, **kwargs)
            with self.observing(matters):
                note(result, *args, **kwargs)
            return result

        setattr(owner, name, noted)
