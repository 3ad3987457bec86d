"""Finds this machine's GPUs without starting CUDA, and divides them among the workers."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from lessongrader.errors import UsageError
from lessongrader.pipeline import host
from lessongrader.run.protocol import GpuShare
from lessongrader.sandbox import nvidia

_CONTEXT_MB = 768  # what CUDA takes on the device for each process, beside TensorFlow's share
_LEAST_MB = 1024
_PATIENCE = 60  # seconds; a driver in trouble makes nvidia-smi hang


class NoGpuError(UsageError):
    """There is none to be had."""


class UnusableGpuError(NoGpuError):
    """There is one, but it cannot do the work."""


@dataclass(frozen=True)
class Gpu:
    name: str
    uuid: str
    minor: int  # of its device file, which need not be its index
    free_mb: int


def visible() -> list[Gpu]:
    """At least one. A GPU in MIG mode, or without a device file as under WSL, does not count."""
    listed = _listed()
    if (names := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        listed = _named(listed, names)
    found = [gpu for gpu in map(_usable, listed) if gpu]
    if not found:
        hidden = f" with CUDA_VISIBLE_DEVICES={names}" if names is not None else ""
        raise NoGpuError(f"No GPU: nvidia-smi lists no whole GPU{hidden}.")
    return found


def _listed() -> list[ElementTree.Element]:
    try:
        done = subprocess.run(
            ["nvidia-smi", "-q", "-x"], capture_output=True, timeout=_PATIENCE, check=True
        )
        return ElementTree.fromstring(done.stdout).findall("gpu")
    except FileNotFoundError as error:
        raise NoGpuError("No GPU: nvidia-smi, part of NVIDIA's driver, is not on PATH.") from error
    except (OSError, subprocess.SubprocessError, ElementTree.ParseError) as error:
        raise UnusableGpuError(f"No GPU: nvidia-smi failed ({error}).") from error


def _named(listed: list[ElementTree.Element], names: str) -> list[ElementTree.Element]:
    """As CUDA reads it: indices or the starts of UUIDs, up to the first that names no one GPU."""
    chosen = []
    for name in map(str.strip, names.split(",")):
        meant = [
            gpu
            for index, gpu in enumerate(listed)
            if name == str(index) or (name and gpu.findtext("uuid", "").startswith(name))
        ]
        if len(meant) != 1 or meant[0] in chosen:
            break
        chosen += meant
    return chosen


def _usable(gpu: ElementTree.Element) -> Gpu | None:
    minor = gpu.findtext("minor_number", "")
    free = re.fullmatch(r"(\d+) MiB", gpu.findtext("fb_memory_usage/free", ""))
    if not (free and minor.isdecimal()) or gpu.findtext("mig_mode/current_mig") == "Enabled":
        return None
    return Gpu(gpu.findtext("product_name", ""), gpu.findtext("uuid", ""), int(minor), int(free[1]))


def shares(gpus: Sequence[Gpu], workers: int | None) -> list[GpuShare]:
    """One for each worker. Each in turn goes to the GPU on which it gets the most."""
    room = sum(gpu.free_mb // (_LEAST_MB + _CONTEXT_MB) for gpu in gpus)
    if room < (workers or 1):
        raise UnusableGpuError(
            f"The GPUs' free memory is enough for {room} runs at a time, not {workers or 1}: "
            f"each needs {_LEAST_MB + _CONTEXT_MB} MB."
        )
    placed: list[Gpu] = []
    for _ in range(workers or min(room, host.default_jobs(GpuShare.HOST_MB))):
        placed.append(max(gpus, key=lambda gpu: gpu.free_mb / (placed.count(gpu) + 1)))
    return [
        GpuShare(
            name=gpu.name,
            uuid=gpu.uuid,
            files=nvidia.device_files(gpu.minor),
            memory_mb=gpu.free_mb // placed.count(gpu) - _CONTEXT_MB,
        )
        for gpu in placed
    ]
