"""What this machine offers, and the environments that the grader's processes get."""

import os
import site
import sys
from contextlib import suppress
from pathlib import Path

from lessongrader import user_cache

CAN_FORK = sys.platform == "linux"  # and have the children confined and watched
_MB = 2**20
_PARENTS_MB = 900  # the two fork servers
_WORKER_MB = 1000  # a run on the image exercises, and its judge
_CGROUP = Path("/sys/fs/cgroup")
_ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
        *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
    ),
    "1",
)
_PASSED_ON = ("LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def _cgroup_numbers(controller: str, *names: str) -> list[list[int]]:
    """A container's or a batch job's settings, from each level of either version of cgroups."""
    found = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = _CGROUP / controllers / path.lstrip("/")
                for level in (own, *own.parents):
                    with suppress(OSError, ValueError):
                        words = " ".join((level / name).read_text() for name in names).split()
                        found.append([int(word) for word in words])
    return [numbers for numbers in found if min(numbers, default=0) > 0]


def default_jobs(more_mb: int = 0) -> int:
    """As many as the cores and the memory allow, if each needs `more_mb` beyond the usual."""
    import psutil  # late, so that a command starts its servers sooner

    quotas = _cgroup_numbers("cpu", "cpu.max")
    quotas += _cgroup_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = min([usable or 1, *(round(quota / period) for quota, period in quotas)])
    caps = _cgroup_numbers("memory", "memory.max") + _cgroup_numbers(
        "memory", "memory.limit_in_bytes"
    )
    memory = min([psutil.virtual_memory().available, *(cap for (cap,) in caps)])
    return max(1, min(cores, (memory // _MB - _PARENTS_MB) // (_WORKER_MB + more_mb)))


def worker_environment() -> dict[str, str]:
    return {**os.environ, **_ONE_THREAD, user_cache.VARIABLE: str(user_cache.folder())}


def kernel_environment(home: Path) -> dict[str, str]:
    """Built from nothing: the grader's own may hold secrets."""
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **_ONE_THREAD,
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "HOME": str(home),
        "USER": "student",  # or PyTorch's optimisers ask the password file, which is closed
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "KERAS_BACKEND": "tensorflow",
        "CUDA_VISIBLE_DEVICES": "-1",  # a child that is given a GPU names it after the fork
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TF_MKL_OPTIMIZE_PRIMITIVE_MEMUSE": "0",  # or oneDNN plans some convolutions at each step
        "TORCHDYNAMO_DISABLE": "1",  # torch.compile would need a C++ compiler, and hide the steps
        "JOBLIB_MULTIPROCESSING": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(user_cache.folder() / "matplotlib"),
        user_cache.VARIABLE: str(user_cache.folder()),
    }
