"""What CUDA needs beyond the ordinary confinement. Only a run that has a GPU gets any of it."""

from pathlib import Path

READABLE = (
    *("/proc/driver/nvidia", "/proc/driver/nvidia-uvm", "/proc/devices"),
    *("/proc/sys/vm/mmap_min_addr", "/sys/devices/system/memory"),
    *("/sys/module/nvidia", "/sys/module/nvidia_uvm", "/usr/local/cuda", "/usr/local/nvidia"),
)
# From version 570 on, the driver does not start unless it can name its threads there.
WRITABLE = "/proc/self/task"
# As (mask, value): the driver's own family, then unified memory's plain numbers and its start.
IOCTLS = ((0xFF00, ord("F") << 8), (0xFFFFFF00, 0), (0xFFFFFFFC, 0x30000000))


def device_files(minor: int) -> tuple[Path, ...]:
    """Those that all GPUs share, and one GPU's own."""
    names = ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools", f"nvidia{minor}")
    return tuple(Path("/dev", name) for name in names)
