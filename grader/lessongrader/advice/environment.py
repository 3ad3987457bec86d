"""Whether an error is the student's, or the grader's for lacking what the code had elsewhere."""

import re

from lessongrader.advice.hints import names
from lessongrader.advice.hints.common import MISSING_FILE, NETWORK
from lessongrader.evidence.records import Raised

_REFUSED = re.compile(
    r"PermissionError|PermissionDenied|Permission denied|Operation not permitted"
    r"|Function not implemented|Read-only file system|Address family not supported"
)
_GPU = re.compile(r"\b(GPUs?|TPU\w*|CUDA|NVIDIA)\b", re.I)
_PUBLIC_DATA = re.compile(
    r"/kaggle/input|\.\./input/|sample_data/|mnist|cifar|-ubyte|digit.recognizer"
    r"|\b(train|test)\.csv",
    re.I,
)
_SAVED_MODEL = re.compile(r"\.(keras|h5|hdf5|ckpt|pt|pth|png|jpe?g)\b")
_OWN_MODULE = re.compile(
    r"(my|hw|lab|ex|exercise|task)([_\d]\w*)?|\w*(utils?|helpers?)|models?|config|main|src|data"
    r"|train|functions|network"
)
RAN_FOR_AUTHOR = "your notebook shows that it ran for you, but here it raised an error"


def is_plain_slip(error: Raised) -> bool:
    """Such an error fails on any machine, whatever outputs an earlier version of the cell left."""
    if error.error in (*names.SYNTAX_ERRORS, "NameError"):
        return True
    return bool(names.respelling(error))


def lack(error: Raised, code: str, skipped: set[str]) -> str:
    """What the environment lacked, as a clause; empty if the error shows no such thing.

    `code` is the line that raised, and `skipped` what the grader had stood in for by then.
    """
    text = f"{error.error}: {error.message}"
    package = names.missing_package(error)
    if package == "torch":
        return "PyTorch is not installed here; the instructor can add the grader's extra `torch`"
    if package and not _OWN_MODULE.fullmatch(package):
        return f"the package {package} is not installed here"
    if NETWORK.search(text):
        return "there is no network here"
    if _REFUSED.search(text):
        return "it makes a call that is refused here"
    if MISSING_FILE.search(text):
        if "download" in skipped:
            return "it needs a file that could not be downloaded here"
        if _PUBLIC_DATA.search(error.message) and not _SAVED_MODEL.search(error.message):
            return "it reads a public data file that is not here"
    if error.error == "EOFError" or "input" in skipped:
        return "nobody is here to answer input()"
    if "arguments" in skipped and re.search(r"\bNone", text):
        return "it is given no command-line arguments here"
    if error.error != "AttributeError" and _GPU.search(f"{error.message[:200]} {code}"):
        return "it asks for a GPU that is not here"
    return ""
