"""What a child of the warm parent does: confine itself, then take up its role."""

import os
from contextlib import suppress
from multiprocessing.connection import Connection

from lessongrader.kernel import app, verifier, watchdog_notices
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.run.limits import MB
from lessongrader.run.protocol import Start
from lessongrader.run.verification import Verification
from lessongrader.sandbox import process


def main(locator: Locator, channel: Connection, files: list[int]) -> None:
    start = Start.model_validate_json(channel.recv_bytes())
    work = start.folder / "work"
    app.move_into(str(work))
    limits = start.options.limits
    if not start.gpu:
        process.cap_memory(limits.memory_mb * MB)
    process.cap_resources(limits.disk_mb * MB)
    if start.options.user is not None:
        process.become(start.options.user, start.folder)
    if start.options.confine:
        from lessongrader.sandbox.files import restrict

        restrict(work, start.folder / "sockets", start.hidden, start.gpu.files if start.gpu else ())
        process.drop_capabilities()
    if start.gpu:
        # After Landlock, which binds only later threads. Before the filter and the cap, since CUDA
        # opens sockets and maps far more than it uses while it starts.
        from lessongrader.kernel import gpu

        gpu.take(start.gpu, start.needs)
        process.cap_memory(limits.memory_mb * MB)
    out = os.fdopen(files[0], "ab")
    # The kernel binds its sockets before the filter, which then allows no others.
    kernel = app.prepare(start, locator, out) if start.role == "kernel" else None
    if start.options.confine:
        _filter_calls(start)
    elif start.options.user is not None:  # a container without Landlock may still have seccomp
        with suppress(ImportError, OSError, RuntimeError):
            _filter_calls(start)
    _leave_the_log()
    channel.send_bytes(b"ready")
    if kernel is None:
        request = Verification.model_validate_json(channel.recv_bytes())
        verifier.recompute(request, locator.datasets, out)
        return
    watchdog_notices.install(kernel.kernel.shell, channel.fileno())
    kernel.start()


def _filter_calls(start: Start) -> None:
    from lessongrader.sandbox import syscalls

    syscalls.restrict(bool(start.gpu), under_landlock=start.options.confine)


def _leave_the_log() -> None:
    """The parent's log is shared, and for the grader's own faults only."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    os.close(nowhere)
