"""The fork server of the workers. Each hand-in gets a fresh one, with pytest warm."""

import gc

if __name__ == "__main__":
    gc.disable()  # imports make no garbage worth the search

import socket
import sys
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from multiprocessing.connection import Connection

from lessongrader.course.datasets import OnDemand
from lessongrader.errors import LessongraderError
from lessongrader.pipeline import remote_run, stages
from lessongrader.pipeline.estimate import estimate
from lessongrader.pipeline.messages import (
    MANY,
    Done,
    Estimate,
    Estimates,
    Execute,
    Failed,
    Grade,
    Reply,
    Request,
    RunNeeded,
    requests,
)
from lessongrader.run import forkserver
from lessongrader.run.cache import environment
from lessongrader.run.protocol import Setup
from lessongrader.sandbox.process import cap_memory
from lessongrader.value import build_all

_MEMORY = 4 * 2**30  # a hand-in that is built to exhaust its reader takes only this worker with it


def _answer(request: Request, parent: socket.socket, setup: Setup) -> Reply:
    match request:
        case Grade():
            return stages.grade(request, parent, setup.scratch)
        case Estimate():
            return Estimates(guesses=tuple(map(estimate, request.jobs)))
        case Execute():
            remote_run.execute(request, parent, setup)
            return Done()


def _work(setup: Setup, channel: Connection, files: list[int]) -> None:
    cap_memory(_MEMORY)
    request = requests().validate_json(channel.recv_bytes())
    try:
        reply = _answer(request, socket.socket(fileno=files[0]), setup)
    except remote_run.RunNeededError as needed:
        reply = RunNeeded(outcome=needed.args[0])
    except (LessongraderError, OSError) as error:
        reply = Failed(cause=str(error))
    except Exception as error:  # noqa: BLE001 - reported as a grader error for this student alone
        # Not into the log, whose last error may be quoted to another student.
        reply = Failed(cause=f"{type(error).__name__}: {error}")
    channel.send_bytes(reply.model_dump_json().encode())


@cache
def _warm(datasets: tuple[str, ...]) -> None:
    specs = Setup.of_server().datasets
    environment(specs)
    build_all()
    requests()
    stages.warm(OnDemand(specs), datasets)


def _prepare(names: Sequence[str]) -> forkserver.Main:
    if MANY in names:
        _warm(tuple(name for name in names if name != MANY))
    return partial(_work, Setup.of_server())


if __name__ == "__main__":
    if forkserver.REGRADE in sys.argv:
        from lessongrader.report import student

        import_module("lessongrader.pipeline.assessment")  # while the command starts
        student.warm()
    forkserver.serve(_prepare)
