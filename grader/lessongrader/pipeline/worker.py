"""The fork server of the workers. Each hand-in gets a fresh one, with pytest warm."""

import gc
import socket
import sys
from functools import partial
from multiprocessing.connection import Connection

from lessongrader.course.datasets import load_all
from lessongrader.errors import LessongraderError
from lessongrader.evidence import reader
from lessongrader.judge import session
from lessongrader.pipeline import errand, stages
from lessongrader.pipeline.estimate import estimate
from lessongrader.pipeline.job import Reply, Request
from lessongrader.report import student
from lessongrader.run import cache, forkserver
from lessongrader.run.protocol import Setup
from lessongrader.sandbox.process import cap_memory
from lessongrader.value import build_all

_MEMORY = 4 * 2**30  # a hand-in that is built to exhaust its reader takes only this worker with it


def _work(setup: Setup, channel: Connection, files: list[int]) -> None:
    cap_memory(_MEMORY)
    request = Request.model_validate_json(channel.recv_bytes())
    parent = socket.socket(fileno=files[0])
    try:
        if request.estimate:
            reply = Reply(estimates=tuple(map(estimate, request.jobs)))
        elif request.errand:
            errand.perform(request.errand, request.gpu, parent, setup)
            reply = Reply()
        else:
            reply = stages.grade(
                request.jobs[0], parent, setup.scratch, request.gpu, request.remote
            )
    except errand.UnansweredError:
        reply = Reply(unanswered=True)
    except (LessongraderError, OSError) as error:
        reply = Reply(failure=str(error))
    except Exception as error:  # noqa: BLE001 - reported as a grader error for this student alone
        # Not into the log, whose last words may be quoted to another student.
        reply = Reply(failure=f"{type(error).__name__}: {error}")
    channel.send_bytes(reply.model_dump_json().encode())


def main() -> None:
    setup = Setup.model_validate_json(sys.argv[1])
    gc.disable()
    cache.environment(load_all(setup.datasets))
    build_all()
    reader.adapter()
    student.warm()
    session.warm()
    forkserver.serve(partial(_work, setup))


if __name__ == "__main__":
    main()
