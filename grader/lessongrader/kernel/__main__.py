"""The warm parent: imports the libraries once, runs no op, and forks kernels and verifiers."""

import gc
import sys
from functools import partial

from lessongrader.run import forkserver, scratch
from lessongrader.run.protocol import Setup
from lessongrader.value import build_all

if __name__ == "__main__":
    setup = Setup.model_validate_json(sys.argv[1])
    if setup.lazy:
        forkserver.await_request()
    gc.disable()  # imports make no garbage worth the search
    from lessongrader.kernel.preload import preload

    locator = preload(setup.datasets)
    from lessongrader.kernel import child

    build_all()
    forkserver.serve(partial(child.main, locator))
    scratch.remove(setup.scratch)  # reached only when the grader died without cleaning up
