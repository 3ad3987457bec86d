"""The warm parent: imports each library once, runs no op, and forks kernels and verifiers."""

import gc
import select
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lessongrader.run import forkserver, scratch

if __name__ == "__main__":
    gc.disable()  # imports make no garbage worth the search
    if forkserver.REGRADE in sys.argv:
        select.select([sys.stdin], [], [])  # leaves the cores to the judge, until a run is wanted
    from lessongrader.kernel import child
    from lessongrader.kernel.preload import preload
    from lessongrader.run.protocol import Setup
    from lessongrader.value import build_all

    def prepare(needs: Sequence[str]) -> forkserver.Main:
        return partial(child.main, preload(Setup.of_server().datasets, needs))

    preload({}, ())  # while the first hand-in is read
    build_all()
    forkserver.serve(prepare)
    scratch.remove(Path.cwd())  # reached only when the grader died without cleaning up
