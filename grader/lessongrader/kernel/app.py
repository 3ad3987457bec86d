"""The IPython kernel that runs a submission."""

import json
import os
import random
import sys
import tempfile
from typing import Any, BinaryIO

import numpy as np
import wrapt
import zmq
from ipykernel.iostream import IOPubThread, OutStream
from ipykernel.kernelapp import IPKernelApp
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult
from traitlets.config import Config

from lessongrader.evidence.records import Overhead
from lessongrader.kernel import adapters, habits, probing
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.recorder.journal import Journal
from lessongrader.run import protocol
from lessongrader.run.outputs import shorten

_INLINE = "matplotlib_inline.backend_inline"


class _Stream(OutStream):
    def write(self, string: str) -> int:
        super().write(shorten(string) if isinstance(string, str) else string)
        return len(string)


class _App(IPKernelApp):
    """Without the parts that need TCP, a terminal or files outside the run's folder."""

    def init_iopub(self, context: zmq.Context[Any]) -> None:
        socket = context.socket(zmq.PUB)
        socket.sndhwm = 0  # never drop output
        socket.bind(f"ipc://{self.ip}-{self.iopub_port}")
        self.iopub_thread = IOPubThread(socket, pipe=False)
        self.iopub_thread.start()
        self.iopub_socket = self.iopub_thread.background_socket

    def _not_needed(self, *_: object, **__: object) -> None:
        pass

    init_heartbeat = init_connection_file = write_connection_file = _not_needed
    log_connection_info = load_config_file = init_crash_handler = _not_needed


def move_into(work: str) -> None:
    os.chdir(work)
    private = f"{work}/.home"
    os.makedirs(private, exist_ok=True)  # noqa: PTH103
    os.environ.update(HOME=private, TMPDIR=private, IPYTHONDIR=private, KERAS_HOME=private)
    if "matplotlib" not in sys.modules:
        os.environ["MPLCONFIGDIR"] = private
    # These two were worked out in the warm parent.
    tempfile.tempdir = private
    if keras_config := sys.modules.get("keras.src.backend.config"):
        vars(keras_config)["_KERAS_DIR"] = private


def prepare(
    start: protocol.Start, locator: Locator, out: BinaryIO, connection_file: str = ""
) -> Any:
    """With a connection file it is an ordinary kernel, which Jupyter's own manager looks after."""
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.xmode = "Minimal"
    config.InteractiveShell.cache_size = 0
    # Sending a large message uncopied starts a ZeroMQ thread, which aborts under the filter.
    config.Session.copy_threshold = sys.maxsize
    config.IPKernelApp.capture_fd_output = False
    config.IPKernelApp.outstream_class = f"{__name__}._Stream"
    app: Any
    if connection_file:
        app = IPKernelApp.instance(config=config, connection_file=connection_file)
    else:
        config.Session.key = start.key.encode()
        sockets = os.open(start.folder / "sockets", os.O_PATH)
        app = _App.instance(config=config, **protocol.connection(sockets))
    app.initialize([])
    shell = app.kernel.shell
    if inline := sys.modules.get(_INLINE):  # it does this on import, but there was no shell then
        inline.configure_inline_support(shell, "inline")
    journal = Journal(out, locator)
    journal.course_files = start.options.files
    _follow_steps(shell, journal, start.options.seed)
    if start.options.accelerate:
        wrapt.register_post_import_hook(_accelerate, "keras")
    adapters.install(journal)
    habits.install(app.kernel, journal, start.options.datasets)
    sys.argv = [start.script or "notebook"]
    sys.path.insert(0, str(start.folder / "work"))
    if start.script:
        _behave_as_script(shell, start.script)

    probed: dict[str, list[str]] = {}  # names, by exercise

    def finish(_line: str, probes: str) -> None:
        if inline := sys.modules.get(_INLINE):
            inline.flush_figures()
        for exercise, source in json.loads(probes).items():
            done = probed.get(exercise, [])
            probed[exercise] = probing.run(exercise, source, shell.user_ns, journal, done)
        journal.write(Overhead(seconds=journal.seconds))

    shell.register_magic_function(finish, "cell", protocol.FINISH_MAGIC)
    return app


def _accelerate(_keras: object) -> None:
    from lessongrader.kernel.adapters.keras import accelerate

    accelerate.install()


def _follow_steps(shell: Any, journal: Journal, seed: int) -> None:
    def before(info: ExecutionInfo) -> None:
        if info.store_history:  # otherwise it is a cell that a magic runs inside the step
            journal.step += 1
            if not journal.step:  # no sooner: an ordinary kernel draws random numbers as it starts
                seed_everything(seed)

    def after(result: ExecutionResult | None) -> None:
        journal.settle()
        error = (result.error_before_exec or result.error_in_exec) if result else None
        if error is not None:
            journal.raised(error)

    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", after)
    shell.compile.get_code_name = lambda *_: journal.file_name()


def _behave_as_script(shell: Any, name: str) -> None:
    """A script echoes no values, and builds one figure over many statements."""
    shell.user_ns["__file__"] = os.path.abspath(name)  # noqa: PTH100
    shell.ast_node_interactivity = "none"
    trigger = shell.events.trigger
    shell.events.trigger = lambda event, *args: event == "post_execute" or trigger(event, *args)


def seed_everything(seed: int) -> None:
    """One file always gets one score, also where its code asks for fresh entropy."""

    def seed_keras(keras: Any) -> None:
        states = random.getstate(), np.random.get_state()
        keras.utils.set_random_seed(seed)  # which would seed these two again
        random.setstate(states[0])
        np.random.set_state(states[1])

    random.seed(seed)
    np.random.seed(seed)
    wrapt.register_post_import_hook(seed_keras, "keras")
    wrapt.register_post_import_hook(lambda torch: torch.manual_seed(seed), "torch")
    entropy = np.random.default_rng(seed)
    np.random.bit_generator.randbits = lambda bits: int.from_bytes(  # type: ignore[attr-defined]
        entropy.bytes(bits // 8)
    )
