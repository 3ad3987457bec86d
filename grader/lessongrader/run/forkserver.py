"""A process that imports heavy libraries once, and then forks a child on each request.

A request carries only file descriptors and the names of what to load first, so nothing of one
child's work is in the memory that the next one inherits.

Each child leads a process group, and lives only as long as its client holds a lease:
if the client dies, however it dies, the server ends the whole group.
"""

import ctypes
import gc
import json
import os
import select
import selectors
import signal
import socket
import struct
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn, Self

from lessongrader.errors import LessongraderError

Main = Callable[[Connection, list[int]], None]
REGRADE = "regrade"  # as a server's argument: the cache probably holds the run
_NUMBER = struct.Struct("i")
_REQUEST_BYTES = 2**16
_PR_SET_PDEATHSIG = 1
_SYS_PIDFD_OPEN = 434  # on every processor


class ServerLostError(LessongraderError):
    """A process of the grader's own died. Trying again may well work."""


class Child:
    """A forked child, seen from the client."""

    def __init__(self, control: socket.socket, files: Sequence[int], needs: Sequence[str]) -> None:
        self._lease, lease = socket.socketpair(type=socket.SOCK_SEQPACKET)
        near, far = socket.socketpair()
        self.channel = Connection(near.detach())
        self._status: int | None = None
        self._lock = threading.Lock()
        with lease, far, suppress(ConnectionError):
            request = json.dumps(list(needs)).encode()
            socket.send_fds(control, [request], [lease.fileno(), far.fileno(), *files])
        self.pid = self._receive()

    def _receive(self) -> int:
        with suppress(ConnectionError):
            if message := self._lease.recv(_NUMBER.size):
                return int(_NUMBER.unpack(message)[0])
        raise ServerLostError("A process of the grader died")

    def status(self, wait: float | None = 0) -> int | None:
        """The exit code, negative for a signal, or None while it runs."""
        with self._lock:
            if self._status is None:
                poll = select.poll()
                poll.register(self._lease, select.POLLIN)
                if poll.poll(None if wait is None else wait * 1000):
                    self._status = self._receive()
            return self._status

    def kill(self) -> None:
        if self._status is None:
            _kill_group(self.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        with self._lease, self.channel:
            self.status(wait=None)


class ForkServer:
    """Starts `python -m module`, whose main calls `serve`, beside its log; and again if it dies."""

    def __init__(self, module: str, env: Mapping[str, str], log: Path, *arguments: str) -> None:
        self._command = [sys.executable, "-P", "-m", module, *arguments]
        self._env = env
        self._log = log
        self._lock = threading.Lock()
        self._closed = False
        self._start()

    def _start(self) -> None:
        self._control, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far, self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command,
                stdin=far.fileno(),
                stdout=log,
                stderr=log,
                env=self._env,
                cwd=self._log.parent,
                start_new_session=True,
            )

    @property
    def control(self) -> socket.socket:
        """What `Child` needs. It can be handed to another process."""
        with self._lock:
            if self.process.poll() is not None and not self._closed:
                self._start()
            return self._control

    def close(self) -> None:
        """Ends the server and its children."""
        with self._lock:
            self._closed = True
        self.process.terminate()
        self.process.wait()
        self._control.close()


def ask_to_prepare(control: socket.socket, needs: Sequence[str]) -> None:
    """Has a server load these ahead of the request for a child, and does not wait for that."""
    with suppress(ConnectionError):
        control.send(json.dumps(list(needs)).encode())


def serve(prepare: Callable[[Sequence[str]], Main]) -> None:
    """For each request, prepares what it needs and forks a child, until every client has gone."""
    control = socket.socket(fileno=os.dup(0))
    leases: dict[int, socket.socket] = {}

    def stop(*_: object) -> None:
        for pid in leases:
            _kill_group(pid)
        os._exit(0)

    signal.signal(signal.SIGTERM, stop)
    with selectors.PollSelector() as selector:
        selector.register(control, selectors.EVENT_READ)
        while selector.get_map():
            key, _ = selector.select()[0]
            if key.fileobj is control:
                request, files, _, _ = socket.recv_fds(control, _REQUEST_BYTES, 16)
                if not request:
                    selector.unregister(control)
                    continue
                main = prepare(json.loads(request))
                if not files:
                    continue
                lease = socket.socket(fileno=files[0])
                pid = _fork(main, files[1:])
                leases[pid] = lease
                _tell(lease, pid)
                selector.register(lease, selectors.EVENT_READ, pid)
                selector.register(_pidfd_open(pid), selectors.EVENT_READ, pid)
                continue
            # The client let go, or the child ended. Either way its whole group goes.
            selector.unregister(key.fileobj)
            _kill_group(key.data)
            if isinstance(key.fileobj, int):
                os.close(key.fileobj)
                with leases.pop(key.data) as lease:
                    with suppress(KeyError):
                        selector.unregister(lease)
                    _tell(lease, os.waitstatus_to_exitcode(os.waitpid(key.data, 0)[1]))


def _pidfd_open(pid: int) -> int:
    """`os.pidfd_open`, which Pythons built for old systems lack, conda-forge's among them."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).syscall(_SYS_PIDFD_OPEN, pid, 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "cannot watch a child process")
    return descriptor


def _fork(main: Main, files: list[int]) -> int:
    gc.freeze()  # or collections in each child would copy the pages that they share
    pid = os.fork()
    if not pid:
        _become_child(main, files)
    with suppress(OSError):  # set on both sides, so that it holds whichever runs first
        os.setpgid(pid, pid)
    for file in files:
        os.close(file)
    return pid


def _become_child(main: Main, files: list[int]) -> NoReturn:
    try:
        gc.enable()
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        kept = [2, *sorted(files), os.sysconf("SC_OPEN_MAX")]
        for below, above in pairwise(kept):
            os.closerange(below + 1, above)
        main(Connection(files[0]), files[1:])
        os._exit(0)
    except BaseException:  # noqa: BLE001 - a child must never return into the server's loop
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def _tell(lease: socket.socket, number: int) -> None:
    with suppress(ConnectionError):
        lease.send(_NUMBER.pack(number))


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
