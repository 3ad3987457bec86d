"""What a failed look-up asked for, and what there was instead: only the live exception knows."""

import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from itertools import islice
from types import FrameType
from typing import Any

from lessongrader.evidence.records import Lookup

_MOST_NAMES = 3000
_KEPT = 12


def failed_lookup(error: BaseException, frames: list[FrameType]) -> Lookup | None:
    """`frames` are the student's own, innermost first."""
    quoted = re.search(r"'([^']{1,100})'", str(error)[:1000])
    if not (frames and quoted):
        return None
    names = {**frames[0].f_globals, **frames[0].f_locals}
    match error:
        case NameError():
            return _nearest("name", quoted[1], [*names, *frames[0].f_builtins])
        case AttributeError(name=str(name), obj=owner) if owner is not None:
            return _nearest("attribute", name, dir(owner))
        case ImportError() if str(error).startswith("cannot import name"):
            return _nearest("attribute", quoted[1], dir(sys.modules[error.name or ""]))
        case KeyError():
            return _missing_key(error, quoted[1], names, frames[0])
    return None


def _missing_key(
    error: KeyError, key: str, names: Mapping[str, Any], frame: FrameType
) -> Lookup | None:
    for inner, _ in traceback.walk_tb(error.__traceback__):
        if type(table := inner.f_locals.get("self")).__name__ == "DataFrame":
            return _nearest("column", key, table.columns)  # type: ignore[union-attr]
    # A dict leaves no frame, so it is sought among what the code names.
    used = [
        names[name] for name in (*frame.f_code.co_names, *frame.f_code.co_varnames) if name in names
    ]
    used += [vars(each).get("history") for each in used if type(each).__name__ == "History"]
    lacking = {id(each): each for each in used if type(each) is dict and key not in each}
    keys = {
        tuple(islice(each, _MOST_NAMES)) for each in lacking.values()
    }  # histories have the same
    return _nearest("key", key, *keys) if len(keys) == 1 else None


def _nearest(kind: str, wanted: str, existing: Iterable[object]) -> Lookup:
    names = {name[:200] for name in islice(existing, _MOST_NAMES) if isinstance(name, str)}

    def distance(name: str) -> float:
        return -SequenceMatcher(None, wanted.casefold(), name.casefold()).ratio()

    public = sorted(name for name in names if not name.startswith("_"))
    return Lookup(kind=kind, wanted=wanted[:200], nearest=sorted(public, key=distance)[:_KEPT])
