"""What a confined process gives up for itself: privileges and resources."""

import ctypes
import os
import resource
from contextlib import suppress
from pathlib import Path

import psutil

_CAPABILITY_VERSION = 0x20080522
_ADDRESS_SLACK = 512 * 2**20  # thread stacks and arenas that are reserved but never touched


def drop_capabilities() -> None:
    """Root keeps its uid, so that it can still read its own Python, but none of its powers."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
    if ctypes.CDLL(None, use_errno=True).capset(header, (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")


def become(user: int, folder: Path) -> None:
    """Leaves root for good, as a user who owns nothing but what is in `folder`."""
    for path in folder.rglob("*"):
        os.lchown(path, user, user)
    for above in (folder, folder.parent):
        above.chmod(0o711)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    # Otherwise imports would fail halfway through the run, and look like the student's fault.
    for needed in (os.__file__, __file__, folder / "work"):
        if not os.access(needed, os.R_OK):
            raise PermissionError(f"user {user} must be able to read {needed}")


def cap(kind: int, most: int) -> None:
    hard = resource.getrlimit(kind)[1]
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (most, most))


def cap_memory(more_bytes: int) -> None:
    """One huge request fails as a MemoryError, which costs a cell instead of the run."""
    cap(resource.RLIMIT_DATA, psutil.Process().memory_info().data + more_bytes + _ADDRESS_SLACK)


def cap_resources(file_bytes: int) -> None:
    cap(resource.RLIMIT_FSIZE, file_bytes)
    cap(resource.RLIMIT_NOFILE, 1024)
    cap(resource.RLIMIT_CORE, 0)
    with suppress(OSError):  # when the machine runs out of memory, this process goes first
        Path("/proc/self/oom_score_adj").write_text("1000")
