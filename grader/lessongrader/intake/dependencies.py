"""Finds which files of a hand-in are there to serve another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

# Patterns, not a parse: the importer may hold magics, or be a notebook whose JSON is cut short.
_IMPORT = re.compile(
    r"""(?:^|;)[ \t"]*+(?:from[ \t]++(?P<package>[\w.]++)[ \t]++)?
        import[ \t]++(?P<names>\([\w\s,]*+|[\w.,\ \t*]++)""",
    re.MULTILINE | re.VERBOSE,
)
_RUN = re.compile(r"(?:%run|!python3?)(?:[ \t]++-\w++)*+[ \t]++[\"']?(?P<path>[\w./-]++)")


def modules_used(code: str) -> Iterator[str]:
    """Lower-case dotted names of all that the code may import or run."""
    for match in _IMPORT.finditer(code):
        package = (match["package"] or "").strip(".").lower()[:255]
        yield package
        for clause in match["names"].lstrip("(").lower().split(","):
            for name in clause.split()[:1]:
                yield f"{package}.{name}" if package else name
    for match in _RUN.finditer(code):
        yield _dotted(match["path"].lstrip("./"))


def used_by_others(code_by_file: Mapping[str, str]) -> set[str]:
    users: defaultdict[str, set[str]] = defaultdict(set)
    for name, code in code_by_file.items():
        for module in modules_used(code):
            users[module].add(name)
    return {
        name
        for name in code_by_file
        if any(user != name for module in _importable_as(name) for user in users.get(module, ()))
    }


def _importable_as(name: str) -> list[str]:
    parts = _dotted(name).split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]


def _dotted(path: str) -> str:
    # A notebook keeps its ending, so that `import mnist` is never taken to mean mnist.ipynb.
    return path.lower().removesuffix(".py").replace("/", ".")
