"""Whether this host can confine a submission."""

import sys


def obstacle() -> str | None:
    """The cause and the remedy, or None when confinement works here."""
    if sys.platform != "linux":
        return "confinement needs Linux. Grade in a Linux virtual machine or container"
    from py_landlock import Landlock, LandlockError

    try:
        _ = Landlock().abi_version
    except LandlockError:
        return (
            "the kernel offers no Landlock. Use Linux 5.13 or later with `landlock` among its "
            "`lsm=` modules; a container must allow the landlock_* system calls"
        )
    try:
        import pyseccomp  # noqa: F401
    except (OSError, RuntimeError):
        return "libseccomp is missing. Install it (`apt-get install libseccomp2`)"
    return None
