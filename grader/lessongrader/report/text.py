"""Makes a stranger's text safe to show."""

import re

# No sequence may span lines, so that stripping never changes a line's number.
_UNSAFE = re.compile(
    r"""
      (?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]                           # colours, cursor moves
    | (?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])                          # titles, links, clipboard ...
      [^\x07\x1b\x90\x98\x9c-\x9f\n]* (?:\x07|\x1b\\|\x9c)          # ... up to their terminator
    | \x1b [ -/]* [0-~]                                             # short escapes
    | [\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]                     # control characters
    | [\u202a-\u202e\u2066-\u2069]                                  # these reorder what follows
    | [\ud800-\udfff]                                               # UTF-8 cannot hold these
    """,
    re.VERBOSE,
)


def plain(text: str) -> str:
    """`text` without terminal escapes or control characters, other than newline and tab."""
    return _UNSAFE.sub("", text)


def one_line(text: str) -> str:
    """`plain`, with every run of white space made one space."""
    return " ".join(plain(text).split())
