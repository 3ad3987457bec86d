"""Starts the fork servers before the command line is even parsed, to import side by side."""

from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import pairwise
from pathlib import Path

from lessongrader.defaults import FEEDBACK

_RUN_CODE = (["check"], ["grade"], ["batch"])


def servers_for(words: list[str]) -> AbstractContextManager[None]:
    if words[:1] not in _RUN_CODE or {"-h", "--help"} & set(words):
        return nullcontext()
    from lessongrader.pipeline.servers import started_ahead

    return started_ahead(_is_regrade(words))


def _is_regrade(words: list[str]) -> bool:
    """Whether the result is newer than the hand-in. A guess: it decides what is imported first."""
    following = dict(pairwise(words))
    out = following.get("-o") or following.get("--out") or FEEDBACK
    with suppress(OSError, KeyError):
        graded, saved = Path(out, "result.json").stat(), Path(following[words[0]]).stat()
        return "--no-cache" not in words and graded.st_mtime > saved.st_mtime
    return False
