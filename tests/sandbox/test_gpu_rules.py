"""What a GPU adds to the confinement. Two pseudo-terminals stand in for two GPUs' device files."""

import json
import os
import subprocess
import sys

import pytest

CHILD = """
import errno, fcntl, json, os, socket, sys, termios
from pathlib import Path
from lessongrader.sandbox import files, syscalls

work, own, other = map(Path, sys.argv[1:4])
gpu = [own, work / "absent"] if sys.argv[4] == "gpu" else []
files.restrict(work, work, (), gpu)
syscalls.restrict(gpu=bool(gpu))

def outcome(attempt):
    try:
        attempt()
    except OSError as error:
        return errno.errorcode[error.errno]
    return "allowed"

def device(path):
    return os.open(path, os.O_RDWR | os.O_NOCTTY)

plain = os.open(work / "file", os.O_RDWR | os.O_CREAT)
print(json.dumps({name: outcome(attempt) for name, attempt in {
    "its device": lambda: device(own),
    "another device": lambda: device(other),
    "driver call on its device": lambda: fcntl.ioctl(device(own), 0xC020462A, bytes(32)),
    "driver call": lambda: fcntl.ioctl(plain, 0xC020462A, bytes(32)),
    "memory start": lambda: fcntl.ioctl(plain, 0x30000001, bytes(32)),
    "memory call": lambda: fcntl.ioctl(plain, 37, bytes(32)),
    "terminal call": lambda: fcntl.ioctl(plain, termios.TIOCGWINSZ, bytes(32)),
    "name a thread": lambda: Path(f"/proc/self/task/{os.getpid()}/comm").write_text("x"),
    "write outside": lambda: (work.parent / "outside").write_text(""),
    "socket": lambda: socket.socket(socket.AF_UNIX),
}.items()}))
"""
ALWAYS = {
    "another device": "EACCES",
    "terminal call": "ENOSYS",
    "write outside": "EACCES",
    "socket": "ENETUNREACH",
}
CALLS = ("driver call", "memory start", "memory call")


@pytest.fixture
def outcomes(tmp_path):
    ends = [*os.openpty(), *os.openpty()]
    (tmp_path / "work").mkdir()
    command = [sys.executable, "-c", CHILD, tmp_path / "work", *map(os.ttyname, ends[1::2])]
    yield lambda device: json.loads(subprocess.check_output([*command, device]))
    for end in ends:
        os.close(end)


def test_a_gpu_opens_its_own_device_and_the_drivers_calls(outcomes):
    # ENOTTY comes from the stand-in: the call got through both Landlock and seccomp.
    reached = dict.fromkeys((*CALLS, "driver call on its device"), "ENOTTY")
    assert outcomes("gpu") == {
        **ALWAYS,
        **reached,
        **dict.fromkeys(("its device", "name a thread"), "allowed"),
    }


def test_without_a_gpu_all_of_that_is_refused(outcomes):
    closed = dict.fromkeys(("its device", "driver call on its device", "name a thread"), "EACCES")
    assert outcomes("cpu") == {**ALWAYS, **closed, **dict.fromkeys(CALLS, "ENOSYS")}
