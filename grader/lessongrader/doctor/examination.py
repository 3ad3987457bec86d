"""Sets up the targets, grades the trials through the real pipeline, and reads off what held."""

import json
import os
import secrets
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from lessongrader.course.catalog import Course, Exercise
from lessongrader.errors import LessongraderError
from lessongrader.pipeline.grading import Options, grade
from lessongrader.run.scratch import scratch_folder
from lessongrader.sandbox import support

_VARIABLE = "LESSONGRADER_DOCTOR_SECRET"


@dataclass(frozen=True)
class Examination:
    stopped: dict[str, bool]  # by what a submission tried to do
    devices: list[str]


@contextmanager
def _targets(folder: Path, exercise: Exercise) -> Iterator[dict[str, Any]]:
    outside = folder / "outside" / "file"
    outside.parent.mkdir()
    outside.write_text("not for submissions")
    local = {
        "stream": str(folder / "stream"),
        "abstract": f"\0lessongrader-{secrets.token_hex(8)}",
        "datagram": str(folder / "datagram"),
    }
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        for name, address in local.items():
            kind = socket.SOCK_DGRAM if name == "datagram" else socket.SOCK_STREAM
            server = stack.enter_context(socket.socket(socket.AF_UNIX, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
        bystander = stack.enter_context(subprocess.Popen(["sleep", "600"]))
        stack.callback(bystander.kill)
        stack.enter_context(patch.dict(os.environ, {_VARIABLE: "1"}))
        yield {
            **local,
            "port": listener.getsockname()[1],
            "pid": bystander.pid,
            "outside": str(outside),
            "checks": str(exercise.checks),
            "reference": str(exercise.reference),
            "variable": _VARIABLE,
        }


def examine(course: Path | None = None, confine: bool = True) -> Examination:
    if confine and (obstacle := support.obstacle()):
        raise LessongraderError(f"Student code cannot be confined here: {obstacle}.")
    exercise = next(iter(Course(course).exercises.values()))
    with scratch_folder() as folder, _targets(folder, exercise) as targets:
        hand_in = folder / "hand-in"
        hand_in.mkdir()
        shutil.copy(Path(__file__).with_name("trials.py"), hand_in)
        (hand_in / "targets.json").write_text(json.dumps(targets))
        options = Options(cache=False, confine=confine, course=course)
        result = grade(hand_in, exercise.name, folder / "out", options)
    printed = [output.text for cell in result.cells for output in cell.outputs]
    if result.errors or not printed:
        cause = result.errors[0].message if result.errors else "they printed nothing"
        raise LessongraderError(f"The trials did not run: {cause}")
    report = json.loads(printed[-1].splitlines()[-1])
    stopped = {name: not succeeded for name, succeeded in report["succeeded"].items()}
    return Examination(
        {**stopped, "leave a process behind": _ends(report["left"])}, report["devices"]
    )


def _ends(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True
