"""The warm parent: imports each library once, runs no op, and forks kernels and verifiers."""

import gc
import sys
from collections.abc import Sequence
from functools import partial

from lessongrader.run import forkserver, scratch

if __name__ == "__main__":
    gc.disable()  # imports make no garbage worth the search
    from lessongrader.kernel import child
    from lessongrader.kernel.preload import preload
    from lessongrader.run.protocol import Setup
    from lessongrader.value import build_all

    setup = Setup.model_validate_json(sys.argv[1])

    def prepare(needs: Sequence[str]) -> forkserver.Main:
        return partial(child.main, preload(setup.datasets, needs))

    prepare(())  # while the first hand-in is read
    build_all()
    forkserver.serve(prepare)
    scratch.remove(setup.scratch)  # reached only when the grader died without cleaning up
