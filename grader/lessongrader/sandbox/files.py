"""Which files a confined process may touch. Applied while it still has a single thread."""

import os
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from py_landlock import AccessFs, Landlock

from lessongrader.sandbox import nvidia

_SYSTEM = (
    # Not all of /usr: containers keep their work, and so a class's, under /usr/src.
    *("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/bin", "/usr/local/lib"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/usr/share/locale"),
    *("/lib", "/lib64", "/bin", "/nix/store", "/gnu/store"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types", "/etc/os-release"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    *("/sys/devices/system/cpu", "/sys/devices/system/node", "/sys/fs/cgroup"),
    *("/dev/urandom", "/dev/random", "/dev/zero"),
)
_OF_A_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo")
_READ = AccessFs.READ_FILE | AccessFs.EXECUTE
_WRITE = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_OWN = (
    _READ
    | _WRITE
    | AccessFs.READ_DIR
    | AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.MAKE_SYM
    | AccessFs.MAKE_FIFO
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)


def _installation() -> Iterator[Path]:
    """Python and its libraries, but not the rest of a prefix, which may be anybody's folder."""
    for prefix in {sys.prefix, sys.base_prefix}:
        yield from (Path(prefix, name) for name in _OF_A_PREFIX)
    yield from map(Path, site.getsitepackages())
    if (tensorflow := find_spec("tensorflow")) and tensorflow.origin:
        yield Path(tensorflow.origin).parents[1]
    yield Path(__file__).parents[1]


def _around(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a hole is made by allowing everything beside it."""
    inside = [hole for hole in hidden if hole.is_relative_to(path)]
    if not inside:
        yield path
    elif path not in inside:
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _around(child, inside)


def restrict(own: Path, sockets: Path, hidden: Iterable[Path], gpu: Sequence[Path] = ()) -> None:
    """Leaves `own` writable, and the system and Python readable except for `hidden`.

    `gpu` holds the device files of the one GPU that it may use.
    """
    system = (*_SYSTEM, *(nvidia.READABLE if gpu else ()))
    holes = [path.resolve() for path in hidden]
    roots = {path.resolve() for path in (*map(Path, system), *_installation()) if path.exists()}
    # Not strict: older kernels lack rights (truncation, scopes) that the seccomp filter makes up.
    rules = Landlock(strict=False)
    for root in roots:
        rules.add_path_rule(*_around(root, holes), access=_READ)
        if root.is_dir():  # imports list folders, so names under a hole can show; contents cannot
            rules.add_path_rule(root, access=AccessFs.READ_DIR)
    rules.add_path_rule(os.devnull, access=_WRITE)
    rules.add_path_rule(own, access=_OWN)
    rules.add_path_rule(sockets, access=AccessFs.MAKE_SOCK)
    if gpu:
        rules.add_path_rule(*filter(Path.exists, gpu), access=_WRITE | AccessFs.IOCTL_DEV)
        rules.add_path_rule(nvidia.WRITABLE, access=_WRITE)
    rules.apply()


def shut_despite_the_rules() -> Path | None:
    """A folder that a run needs and could not use: some file systems ignore what rules allow."""

    def trial(own: Path) -> Path | None:
        needed = [path for path in _installation() if path.is_dir() and os.access(path, os.R_OK)]
        restrict(own, own, ())
        for folder in (own, *needed):
            try:
                next(folder.iterdir(), None)
            except PermissionError:
                return own.parent if folder == own else folder
        return None

    # Landlock binds only the thread that asks for it, and that thread ends here.
    with TemporaryDirectory(prefix="lessongrader-") as own, ThreadPoolExecutor(1) as thread:
        return thread.submit(trial, Path(own)).result()
