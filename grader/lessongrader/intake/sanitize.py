"""Makes a stranger's text fit to store and to show."""

import re
from collections.abc import Sequence

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NAMES_SHOWN = 20


def storable(source: str) -> str:
    """The source with Unix line ends, and nothing that JSON or a C string would choke on."""
    return _UNSTORABLE.sub("\ufffd", source.replace("\r\n", "\n").replace("\r", "\n"))


def printable(name: str) -> str:
    """The name on one line, with no terminal escapes."""
    return _UNPRINTABLE.sub("\ufffd", name)


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
