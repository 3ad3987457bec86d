"""Feeds a submission's steps to a kernel with nbclient."""

import asyncio
import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client.asynchronous.client import AsyncKernelClient
from nbclient import NotebookClient
from nbformat import NotebookNode

from lessongrader.errors import LessongraderError
from lessongrader.run import protocol
from lessongrader.run.forkserver import Child, ServerLostError
from lessongrader.run.outputs import Transcript
from lessongrader.run.watchdog import Watchdog

_QUIET = logging.Logger("kernel", logging.CRITICAL)
_START_SECONDS, _ASK_EVERY = 120, 0.02


class _ForkedKernel(AsyncKernelClient):
    running: Callable[[], bool]

    async def is_alive(self) -> bool:
        return self.running()


class _Client(NotebookClient):
    """Sends outputs to the transcript, where nbclient would keep them all in the notebook."""

    transcript: Transcript

    def output(self, outs: object, msg: dict[str, Any], *_: object) -> None:
        self.transcript.add(msg["msg_type"], msg["content"])

    def handle_comm_msg(self, *_: object) -> None:
        """Widgets are not shown."""


def drive(
    child: Child,
    watchdog: Watchdog,
    start: protocol.Start,
    steps: Sequence[str],
    probes: Iterable[Mapping[str, str]],
) -> Transcript:
    """Runs the steps, then each round of probes, for as long as the kernel lives."""
    return asyncio.run(_drive(child, watchdog, start.folder / "sockets", start.key, steps, probes))


async def _drive(
    child: Child,
    watchdog: Watchdog,
    sockets: Path,
    key: str,
    steps: Sequence[str],
    probes: Iterable[Mapping[str, str]],
) -> Transcript:
    def running() -> bool:
        try:
            return child.status() is None
        except ServerLostError:
            return False

    folder = os.open(sockets, os.O_PATH)
    kernel = _ForkedKernel(**protocol.connection(folder), log=_QUIET)
    kernel.running, kernel.session.key = running, key.encode()
    kernel.start_channels(stdin=False, hb=False, control=False)
    try:
        await _subscribed(kernel)
        return await feed(
            kernel,
            steps,
            probes,
            watchdog.begin,
            lambda: watchdog.kill("crash", how_it_ended(child.status())),
        )
    finally:
        kernel.stop_channels()
        os.close(folder)


async def _subscribed(kernel: _ForkedKernel) -> None:
    """Asks until a status is broadcast: from then on no output is missed."""
    for _ in range(round(_START_SECONDS / _ASK_EVERY)):
        kernel.kernel_info()
        with suppress(Empty):
            await kernel.get_iopub_msg(timeout=_ASK_EVERY)
            return
        if not kernel.running():
            break
    raise LessongraderError("The kernel did not answer")


async def feed(
    kernel: AsyncKernelClient,
    steps: Sequence[str],
    probes: Iterable[Mapping[str, str]],
    begin: Callable[[int | None], None],
    died: Callable[[], None],
) -> Transcript:
    """The part of a run that is the same however the kernel was started."""
    # An empty round shows the figures that are still open. Probes are sent only in their turn, so
    # that the student's code cannot have read them.
    rounds = chain([{}], filter(None, probes))
    sources = chain(steps, (f"%%{protocol.FINISH_MAGIC}\n{json.dumps(each)}" for each in rounds))
    notebook = NotebookNode(cells=[], metadata={})  # `new_notebook` would compile the schema
    client = _Client(notebook, allow_errors=True, record_timing=False, log=_QUIET)
    transcript = Transcript()
    client.kc, client.transcript = kernel, transcript
    client.skip_cells_with_tag, client.iopub_timeout = "", 600
    last = len(steps) - 1
    for index, source in enumerate(sources):
        notebook.cells.append(cell := NotebookNode(cell_type="code", source=source, metadata={}))
        begin(index if index <= last else None)
        if index > len(steps):  # what a probed function shows could be a hidden check's inputs
            client.transcript = Transcript()
        try:
            await client.async_execute_cell(cell, index)
        except Exception:  # noqa: BLE001 - it died, or sent what no kernel would
            died()
            break
        finally:
            transcript.finish(max(0, min(index, last)))
    return transcript


def how_it_ended(status: int | None) -> str:
    if status is None:
        return "it stopped answering"
    return f"exit code {status}" if status >= 0 else f"signal {-status}"
