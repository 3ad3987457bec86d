"""Whether this host can confine a submission, and still let honest code work."""

import sys
from functools import cache

_LEAST_LANDLOCK = 2  # the first refuses to move a file between folders, as TensorFlow's saving does


@cache
def obstacle() -> str | None:
    """The cause and the remedy, or None when confinement works here."""
    if sys.platform != "linux":
        return "confinement needs Linux. Grade in a Linux virtual machine or container"
    from py_landlock import Landlock, LandlockError

    try:
        version = Landlock().abi_version
    except LandlockError:
        return (
            "the kernel offers no Landlock. Use Linux 5.19 or later with `landlock` among its "
            "`lsm=` modules; a container must allow the landlock_* system calls"
        )
    if version < _LEAST_LANDLOCK:
        return (
            "this kernel's Landlock would make `model.export` and checkpoints fail. Use Linux 5.19 "
            "or later (on Ubuntu 22.04, `apt-get install linux-generic-hwe-22.04`)"
        )
    try:
        import pyseccomp  # noqa: F401
    except (OSError, RuntimeError):
        return "libseccomp is missing. Install it (`apt-get install libseccomp2`)"
    from lessongrader.sandbox import files

    if folder := files.shut_despite_the_rules():
        return (
            f"Landlock's rules have no effect on {folder}, as on WSL's /mnt/c or Docker Desktop's "
            "shared folders. Keep Python, the grader and TMPDIR on a Linux file system"
        )
    return None
