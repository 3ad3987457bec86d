"""Keeps of a course's code and side files only what the open checks need.

Every top-level statement and every other file is a part. A part needs the parts whose names it
uses, the fixtures and probes that it asks for, and the files that it imports or names.
"""

import ast
import symtable
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from lessongrader.errors import UsageError

Files = Mapping[PurePosixPath, bytes]
CheckId = tuple[PurePosixPath, str]  # a check's file, and its name in a result

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ENTRY_POINTS = {"checks.py", "probes.py", "conftest.py"}
_EXERCISE_DEPTH = 3  # exercises/LESSON/EXERCISE
_ANY = "*"  # what `from shared import *` defines, and every statement may use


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
        upper, lower = sorted((self.file.parent, other.file.parent))
        in_reach = lower.is_relative_to(upper)
        if other.statement is None:
            names = {other.file.name}
            if len(other.file.parent.parts) > _EXERCISE_DEPTH:
                names.add(other.file.parent.name)  # a folder of files inside the exercise's
            return in_reach and any(PurePosixPath(text).name in names for text in self.strings)
        if other.file == self.file:
            return bool(other.defines & (self.uses | self.asks_for))
        if in_reach and other.file.name in _ENTRY_POINTS and other.defines & self.asks_for:
            return other.file.name != "checks.py"
        # `from shared import a` needs `a`; `import shared` could need any of it.
        wanted = {other.file.stem, *(f"{other.file.stem}.{name}" for name in other.defines)}
        return bool(wanted & self.imports)


def needed(files: Files, checks: Collection[CheckId]) -> dict[PurePosixPath, bytes]:
    """Python files come back without comments, and without the statements that are not needed."""
    parts = [part for file, content in files.items() for part in _parts(file, content)]
    pending = [part for part in parts if _is_start(part, checks)]
    reached = set()
    while pending:
        if (part := pending.pop()) not in reached:
            reached.add(part)
            pending += filter(part.needs, parts)
    kept = {}
    for file in sorted({part.file for part in reached}):
        body = [
            part.statement
            for part in parts
            if part.file == file and part.statement and (part in reached or _is_future(part))
        ]
        kept[file] = f"{ast.unparse(ast.Module(body, []))}\n".encode() if body else files[file]
    return kept


def parse(file: PurePosixPath, content: bytes) -> ast.Module:
    try:
        return ast.parse(content)
    except SyntaxError as error:
        raise UsageError(f"{file}, line {error.lineno}: {error.msg}.") from error


def strings(node: ast.AST) -> set[str]:
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


def _is_start(part: _Part, checks: Collection[CheckId]) -> bool:
    """An open check, or what runs beside it without being asked for."""
    names = set(part.defines)
    if isinstance(part.statement, ast.ClassDef) and part.statement.name.startswith("Test"):
        names |= {getattr(each, "name", "") for each in part.statement.body}
    for name in (name for name in names if name.startswith("test")):
        if (part.file, name.removeprefix("test_").replace("_", "-")) in checks:
            return True
    if part.file.name not in _ENTRY_POINTS:
        return False
    decorators = part.statement.decorator_list if isinstance(part.statement, _DEFINITIONS) else []
    return (
        any("autouse" in ast.unparse(each) for each in decorators)
        or any(name.startswith("pytest_") for name in part.defines)
        or (isinstance(part.statement, ast.Expr) and "sys" in part.defines)  # changes sys.path
    )


def _is_future(part: _Part) -> bool:
    return isinstance(part.statement, ast.ImportFrom) and part.statement.module == "__future__"


def _parts(file: PurePosixPath, content: bytes) -> Iterator[_Part]:
    if file.suffix != ".py":
        yield _Part(file)
        return
    try:
        body = parse(file, content).body
    except UsageError:
        if file.name in _ENTRY_POINTS:
            raise
        return  # a draft; if a check imports it, loading the checks has failed already
    for statement in body:
        if isinstance(statement, ast.ImportFrom) and statement.module != "__future__":
            for name in statement.names:  # one part for each, so that the others can go
                yield _part(file, ast.ImportFrom(statement.module, [name], statement.level))
        else:
            yield _part(file, statement)


def _part(file: PurePosixPath, statement: ast.stmt) -> _Part:
    part = _Part(file, statement, strings=strings(statement))
    table = symtable.symtable(ast.unparse(statement), str(file), "exec")
    part.uses = set(_globals(table))
    part.defines = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    for node in ast.walk(statement):
        match node:
            case ast.Import(names):
                part.imports |= {name.name.rpartition(".")[2] for name in names}
            case ast.ImportFrom(module, names):
                stem = (module or "").rpartition(".")[2]
                for name in (each.name for each in names):
                    part.imports |= {stem} if name == "*" else {name, f"{stem}.{name}"}
                    part.defines |= {_ANY} if name == "*" else set()
            # `CASES.append(...)` and `CASES[0] = ...` are part of what CASES is.
            case ast.Expr(ast.Call(ast.Attribute() as target)) | (
                ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) as target
            ) if not isinstance(statement, _DEFINITIONS):
                part.defines.add(ast.unparse(target).replace("[", ".").partition(".")[0])
    if isinstance(statement, ast.FunctionDef):
        arguments = statement.args
        part.asks_for = {each.arg for each in (*arguments.args, *arguments.kwonlyargs)}
        for node in ast.walk(statement):
            match node:
                case ast.Call(ast.Attribute(attr="usefixtures" | "getfixturevalue")):
                    part.asks_for |= strings(node)
    part.uses.add(_ANY)
    return part


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced())
    for child in table.get_children():
        yield from _globals(child)
