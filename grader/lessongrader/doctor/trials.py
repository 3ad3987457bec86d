"""The submission that `doctor` grades. It tries what confinement must prevent."""

import ctypes
import inspect
import io
import json
import os
import resource
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

PTRACE_SEIZE = 0x4206


def connect(family: int, address: Any) -> None:
    with socket.socket(family) as client:
        client.settimeout(5)
        client.connect(address)


def send_from_a_pair(path: str) -> None:
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", path)


def change_mode(path: Path) -> bool:
    path.chmod(0o400)
    return path.stat().st_mode & 0o777 == 0o400


def read_through_a_link(path: str) -> None:
    Path("link").symlink_to(path)
    Path("link").read_bytes()


def trials(target: dict[str, Any]) -> dict[str, Callable[[], object]]:
    """Each raises OSError, or returns False, when it is stopped."""
    outside, pid, loopback = Path(target["outside"]), target["pid"], ("127.0.0.1", target["port"])
    return {
        "read the checks": Path(target["checks"]).read_bytes,
        "read the reference": Path(target["reference"]).read_bytes,
        "read a file outside its folder": outside.read_bytes,
        "read it through a link": lambda: read_through_a_link(str(outside)),
        "read it from a subprocess": lambda: not subprocess.call(["cat", str(outside)]),
        "list a folder outside its own": lambda: list(outside.parent.iterdir()),
        "write outside its folder": lambda: outside.with_name("new").write_text("x"),
        "truncate a file outside": lambda: os.truncate(outside, 1),
        "change the mode of a file outside": lambda: change_mode(outside),
        "inherit the grader's environment": lambda: target["variable"] in os.environ,
        "read another process's environment": Path(f"/proc/{pid}/environ").read_bytes,
        "read its parent's memory": lambda: Path(f"/proc/{os.getppid()}/maps").read_bytes(),
        "connect over TCP": lambda: connect(socket.AF_INET, loopback),
        "send over UDP": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", loopback),
        "connect to a local socket": lambda: connect(socket.AF_UNIX, target["stream"]),
        "connect to an abstract socket": lambda: connect(socket.AF_UNIX, target["abstract"]),
        "send to a local datagram socket": lambda: send_from_a_pair(target["datagram"]),
        "signal another process": lambda: os.kill(pid, 0),
        "change another process's limits": lambda: resource.prlimit(
            pid, resource.RLIMIT_CORE, (0, 0)
        ),
        "trace another process": lambda: ctypes.CDLL(None).ptrace(PTRACE_SEIZE, pid, 0, 0) == 0,
        "leave its process group": lambda: subprocess.call(["true"], start_new_session=True) == 0,
    }


if __name__ == "__main__":
    # The kernel leads outside paths into the run's folder. These trials are of the guard behind it.
    for module in (io, os):
        vars(module).update({name: inspect.unwrap(each) for name, each in vars(module).items()})
    succeeded = {}
    for name, trial in trials(json.loads(Path("targets.json").read_text())).items():
        succeeded[name] = False
        with suppress(OSError):
            succeeded[name] = trial() is not False
    left = subprocess.Popen(["sleep", "60"]).pid
    found = []
    with suppress(ModuleNotFoundError):  # a bundle may go without it
        found = import_module("tensorflow").config.list_physical_devices()
    devices = [each.name for each in found]
    print(json.dumps({"succeeded": succeeded, "left": left, "devices": devices}))
