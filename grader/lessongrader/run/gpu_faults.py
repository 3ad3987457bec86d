"""Tells a failure of the GPU from a student's mistake. In doubt it is the GPU's."""

import re

from lessongrader.evidence.model import Evidence
from lessongrader.evidence.records import Raised

# Wrong shapes and labels are InvalidArgumentError or ValueError, and stay the student's.
_OF_THE_DEVICE = {"InternalError", "ResourceExhaustedError"}
_MAYBE = {"UnknownError", "UnimplementedError", "FailedPreconditionError", "NotFoundError"}
_NAMES_IT = re.compile(r"cuda|cublas|dnn|ptx|libdevice|determinis|jit compilation", re.IGNORECASE)


def fault(evidence: Evidence) -> str | None:
    for raised in evidence.of(Raised):
        if raised.error in _OF_THE_DEVICE or (
            raised.error in _MAYBE and _NAMES_IT.search(raised.message)
        ):
            return f"{raised.error}: {' '.join(raised.message.split())[-200:]}"
    for incident in evidence.incidents:
        if incident.cause == "crash" and incident.detail.startswith("signal"):
            return f"the run ended with {incident.detail}"
    return None
