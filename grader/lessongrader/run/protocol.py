"""What the grader tells the warm parent and its children."""

import struct
from functools import cache
from pathlib import Path
from typing import ClassVar, Literal

from lessongrader.course.settings import DataSpec
from lessongrader.defaults import Device
from lessongrader.run.limits import Limits
from lessongrader.value import Value

FINISH_MAGIC = "lessongrader_finish"
# From a kernel to its watchdog: a process and the signal for it; or 0 and the line that now runs.
NOTICE = struct.Struct("ii")


class Setup(Value):
    """For a fork server. Every submission can read it, so it holds nothing secret."""

    datasets: dict[str, DataSpec]
    scratch: Path

    def save(self) -> Path:
        (file := self.scratch / "setup.json").write_bytes(self.model_dump_json().encode())
        return file

    @staticmethod
    @cache
    def of_server() -> "Setup":
        """A server is started in the scratch folder."""
        return Setup.model_validate_json(Path("setup.json").read_bytes())


class RunOptions(Value):
    limits: Limits = Limits()
    seed: int = 0
    datasets: tuple[str, ...] = ()  # the assignment's, which tell what a train.csv should hold
    files: tuple[str, ...] = ()  # digests of its plain files, whose weights are not foreign
    accelerate: bool = True
    confine: bool = True
    user: int | None = None  # run as this user and group; only root can
    portable: bool = False  # an ordinary kernel, not a forked one
    device: Device = "cpu"  # the pool sets it


class GpuShare(Value):
    """One worker's part of a GPU."""

    HOST_MB: ClassVar[int] = 2048  # for CUDA's libraries, which no student is charged for

    name: str
    uuid: str
    files: tuple[Path, ...]
    memory_mb: int


class Start(Value):
    """The first message to a child of the warm parent."""

    role: Literal["kernel", "verifier"]
    folder: Path  # holds `work/`, the child's own, and `sockets/`
    hidden: tuple[Path, ...]
    options: RunOptions
    needs: tuple[str, ...] = ()
    key: str = ""  # signs the kernel's messages
    script: str | None = None  # the file's name, if it is a script
    gpu: GpuShare | None = None


def connection(sockets_descriptor: int) -> dict[str, str | int]:
    """Jupyter's settings. Going through an open folder keeps a socket's path under 108 bytes."""
    channels = ("shell", "iopub", "stdin", "control", "hb")
    ports = {f"{name}_port": number for number, name in enumerate(channels, 1)}
    return {"transport": "ipc", "ip": f"/proc/self/fd/{sockets_descriptor}/kernel", **ports}
