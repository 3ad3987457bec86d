"""The fork server of the workers. Each hand-in gets a fresh one, with pytest warm."""

import gc
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from lessongrader.course.datasets import load_all
from lessongrader.errors import LessongraderError
from lessongrader.evidence import reader
from lessongrader.judge import session
from lessongrader.pipeline import remote_run, stages
from lessongrader.pipeline.estimate import estimate
from lessongrader.pipeline.messages import (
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
from lessongrader.report import student
from lessongrader.run import cache, forkserver
from lessongrader.run.protocol import Setup
from lessongrader.sandbox.process import cap_memory
from lessongrader.value import build_all

_MEMORY = 4 * 2**30  # a hand-in that is built to exhaust its reader takes only this worker with it


def _answer(request: Request, parent: socket.socket, setup: Setup) -> Reply:
    match request:
        case Grade():
            return stages.grade(request, parent, setup.scratch)
        case Estimate():
            return Estimates(costs=tuple(map(estimate, request.jobs)))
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


def main() -> None:
    setup = Setup.model_validate_json(sys.argv[1])
    gc.disable()
    cache.environment(setup.datasets)
    build_all()
    requests()
    reader.adapter()
    student.warm()
    session.warm()

    def prepare(datasets: Sequence[str]) -> forkserver.Main:
        with suppress(LessongraderError):  # the worker meets it again, and reports it
            for data in load_all({name: setup.datasets[name] for name in datasets}).values():
                _ = data.fresh  # no run is forked from this process
        return partial(_work, setup)

    forkserver.serve(prepare)


if __name__ == "__main__":
    main()
