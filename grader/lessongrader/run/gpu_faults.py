"""Tells a failure of the GPU from a student's mistake. In doubt it is the GPU's."""

import re

from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Raised

# Wrong shapes and labels are InvalidArgumentError or ValueError, and stay the student's.
_OF_THE_DEVICE = {"InternalError", "ResourceExhaustedError", "OutOfMemoryError"}
_MAYBE = {"UnknownError", "UnimplementedError", "FailedPreconditionError", "NotFoundError"}
# PyTorch's. A "device-side assert" is the student's: a label or an index is out of range.
_CUDA_FAILED = re.compile(r"(CUDA|cuDNN) error(?!: device-side assert)")
_NAMES_IT = re.compile(r"cuda|cublas|dnn|ptx|libdevice|determinis|jit compilation", re.IGNORECASE)


def fault(evidence: Evidence) -> str | None:
    for raised in evidence.of(Raised):
        names_it = raised.error in _MAYBE and _NAMES_IT.search(raised.message)
        if raised.error in _OF_THE_DEVICE or names_it or _CUDA_FAILED.match(raised.message):
            return f"{raised.error}: {' '.join(raised.message.split())[-200:]}"
    for incident in evidence.incidents:
        if incident.cause == "crash" and incident.detail.startswith("signal"):
            return f"the run ended with {incident.detail}"
    return None
