"""The pool for hosts without fork or Landlock: each hand-in gets processes that start afresh."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from lessongrader.pipeline import host
from lessongrader.pipeline.messages import Done, Failed, Grade, Reply, Request, replies
from lessongrader.pipeline.pool import Pool
from lessongrader.run.scratch import scratch_folder


class PortablePool(Pool):
    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._scratch = stack.enter_context(scratch_folder())
            self._threads = stack.enter_context(ThreadPoolExecutor(self._size))
            self._log = self._scratch / "grader.log"
            self._stack = stack.pop_all()
        return self

    def _ask(self, request: Request) -> Reply:
        self._raise_if_stopped()
        if not isinstance(request, Grade):
            return Done()  # a process for estimates would cost more than the order saves
        # The system's own settings stay: Windows cannot open a socket without them.
        environment = {
            **os.environ,
            **host.kernel_environment(self._scratch),
            "PATH": os.environ.get("PATH", os.defpath),
            "PYTHONUTF8": "1",
        }
        with self._log.open("ab") as log:
            done = subprocess.run(
                [sys.executable, "-P", "-m", __name__, self._scratch],
                input=request.model_dump_json().encode(),
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                check=False,
            )
        if done.returncode:
            return Failed(cause=f"A process of the grader died{self._last_error()}")
        return replies().validate_json(done.stdout.splitlines()[-1])


if __name__ == "__main__":
    from lessongrader.pipeline import stages

    request = Grade.model_validate_json(sys.stdin.buffer.read())
    print(f"\n{stages.grade(request, None, Path(sys.argv[1])).model_dump_json()}")
