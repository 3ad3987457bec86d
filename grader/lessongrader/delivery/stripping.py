"""Takes hidden checks out of a course's files, with all that only they use.

Every top-level statement and every other file is a part. A part needs the parts whose names it
uses, the fixtures and probes that it asks for, and the files that it imports or names.
"""

import ast
import json
import symtable
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import tomlkit

from lessongrader.errors import UsageError

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ALWAYS = {"task.md", "lesson.md", "exercise.toml", "course.toml", "bands.json"}
_ENTRY_POINTS = {"checks.py", "probes.py", "conftest.py"}

Files = Mapping[PurePosixPath, bytes]


@dataclass(eq=False)
class _Part:
    file: PurePosixPath
    statement: ast.stmt | None = None  # None for a file that is not Python
    defines: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)
    asks_for: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    strings: set[str] = field(default_factory=set)

    def needs(self, other: "_Part") -> bool:
        if other.statement is None:
            return any(PurePosixPath(text).name in other.file.parts[-2:] for text in self.strings)
        if other.file == self.file:
            return bool(other.defines & (self.uses | self.asks_for))
        upper, lower = sorted((self.file.parent, other.file.parent))
        in_reach = lower.is_relative_to(upper)
        if in_reach and other.file.name in _ENTRY_POINTS and other.defines & self.asks_for:
            return True
        # `from shared import a` needs `a`; `import shared` could need any of it.
        wanted = {other.file.stem, *(f"{other.file.stem}.{name}" for name in other.defines)}
        return bool(wanted & self.imports)


def without(
    files: Files, hidden: Collection[tuple[PurePosixPath, str]]
) -> dict[PurePosixPath, bytes]:
    """`hidden` holds each check's file and function. A file that loses code loses its comments."""
    parts = [part for file, content in files.items() for part in _parts(file, content)]
    secret = [p for p in parts if any((p.file, name) in hidden for name in p.defines)]
    theirs = _reached(secret, parts)
    kept = _reached([part for part in parts if part not in theirs and _is_start(part)], parts)
    dropped = theirs - kept
    # What nothing seems to use stays, unless it cannot work without something that goes.
    while broken := {
        p for p in parts if p not in kept | dropped and any(p.needs(other) for other in dropped)
    }:
        dropped |= broken
    stripped = dict(files)
    for file in {part.file for part in dropped} - {f for f in files if f.name in _ALWAYS}:
        left = [p.statement for p in parts if p.file == file and p.statement and p not in dropped]
        if left:
            stripped[file] = f"{ast.unparse(ast.Module(left, []))}\n".encode()
        else:
            del stripped[file]
    told = {text for part in parts if part not in dropped for text in part.strings}
    untold = {text for part in dropped for text in part.strings} - told
    for file, content in files.items():
        if untold and file.name == "bands.json":
            stripped[file] = json.dumps(_less(json.loads(content), untold), indent=1).encode()
        elif untold and file.name == "exercise.toml":
            settings = tomllib.loads(content.decode("utf-8-sig"))
            allowed = set(settings.get("allows", ()))
            stripped[file] = tomlkit.dumps(_less(settings, untold - allowed)).encode()
    return stripped


def _less(settings: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """Without the bands, curves and mistakes of those names."""
    for table in settings.keys() & {"bands", "curves", "mistakes"}:
        settings[table] = {k: v for k, v in settings[table].items() if k not in names}
    return settings


def _is_start(part: _Part) -> bool:
    """Whether pytest would run it without being asked to by a check."""
    statement = part.statement
    if isinstance(statement, _DEFINITIONS):
        by_itself = any("autouse" in ast.unparse(each) for each in statement.decorator_list)
        return by_itself or statement.name.startswith(("test", "Test", "pytest_"))
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _reached(starts: Iterable[_Part], parts: list[_Part]) -> set[_Part]:
    reached, pending = set(), list(starts)
    while pending:
        if (part := pending.pop()) not in reached:
            reached.add(part)
            pending += filter(part.needs, parts)
    return reached


def _parts(file: PurePosixPath, content: bytes) -> Iterator[_Part]:
    if file.suffix != ".py":
        yield _Part(file)
        return
    try:
        body = ast.parse(content).body
    except SyntaxError as error:
        raise UsageError(f"{file}, line {error.lineno}: {error.msg}.") from error
    for statement in body:
        if isinstance(statement, ast.ImportFrom) and statement.module != "__future__":
            for name in statement.names:  # one part for each, so that the others can stay
                yield _part(file, ast.ImportFrom(statement.module, [name], statement.level))
        else:
            yield _part(file, statement)


def _part(file: PurePosixPath, statement: ast.stmt) -> _Part:
    part = _Part(file, statement)
    table = symtable.symtable(ast.unparse(statement), str(file), "exec")
    part.uses = set(_globals(table))
    part.defines = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    for node in ast.walk(statement):
        match node:
            case ast.Constant(str(text)):
                part.strings.add(text)
            case ast.Import(names):
                part.imports |= {name.name.rpartition(".")[2] for name in names}
            case ast.ImportFrom(module, names):
                stem = (module or "").rpartition(".")[2]
                for name in (each.name for each in names):
                    part.imports |= {stem} if name == "*" else {name, f"{stem}.{name}"}
            # `CASES.append(...)` and `CASES[0] = ...` are part of what CASES is.
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))) | ast.Subscript(
                ast.Name(name), _, ast.Store()
            ) if not isinstance(statement, _DEFINITIONS):
                part.defines.add(name)
    if isinstance(statement, ast.FunctionDef):
        arguments = statement.args
        part.asks_for = {each.arg for each in (*arguments.args, *arguments.kwonlyargs)}
        part.asks_for |= part.strings  # as in `usefixtures("name")`
    return part


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced())
    for child in table.get_children():
        yield from _globals(child)
