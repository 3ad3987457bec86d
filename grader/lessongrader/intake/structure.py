"""Fingerprints of code that survive new names, comments, messages, layout and order.

Each statement, and each call or operation within it, is hashed as a syntax tree in which the names
that the student chose are blank. What a library named stays, so `fit` differs from `predict`.
"""

import ast
import builtins
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xxhash import xxh32_intdigest

_MAGIC = re.compile(r"^([ \t]*)(?:[%!]|pip3? ).*$", re.MULTILINE)
_BUILTINS = frozenset(dir(builtins))
_PARTS = (ast.Call, ast.BinOp, ast.Subscript, ast.Compare, ast.comprehension, ast.IfExp, ast.Dict)
_SKIPPED = {"ctx", "annotation", "returns", "type_comment", "type_params", "kind", "simple"}
_BLOCKS = {"body", "orelse", "finalbody", "handlers", "cases"}
_SMALLEST = 4  # nodes: `a = b` and `f(x)` are in all code


class Snippet(NamedTuple):
    source: str
    first_line: int  # in whatever numbering the caller has


class Fingerprint(NamedTuple):
    hash: int
    first_line: int
    last_line: int


def fingerprints(snippets: Iterable[Snippet]) -> list[Fingerprint]:
    """Of one program. What does not parse is left out."""
    trees = [(tree, each.first_line - 1) for each in snippets if (tree := _parsed(each.source))]
    hasher = _Hasher(node for tree, _ in trees for node in _statements(tree))
    found = []
    for tree, offset in trees:
        for statement in _statements(tree):
            first = getattr(statement, "lineno", 1)
            body = getattr(statement, "body", None)
            last = max(first, body[0].lineno - 1) if body else getattr(statement, "end_lineno", 1)
            found += [Fingerprint(h, first + offset, last + offset) for h in hasher.of(statement)]
    return found


def _parsed(source: str) -> ast.Module | None:
    for text in (source, _MAGIC.sub(r"\1pass", source)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _statements(tree: ast.AST) -> Iterator[ast.AST]:
    """At any depth."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        inner = [each for name in _BLOCKS for each in getattr(node, name, ())]
        yield from (each for each in inner if isinstance(each, ast.stmt))
        waiting += inner


class _Hasher:
    def __init__(self, statements: Iterable[ast.AST]) -> None:
        self._imported: dict[str, str] = {}  # what an alias stands for
        self._defined: set[str] = set()  # functions, classes and attributes
        for node in statements:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._imported |= {a.asname or a.name: a.name.split(".")[-1] for a in node.names}
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                self._defined.add(node.name)
            elif isinstance(node, ast.Assign):
                self._defined |= {t.attr for t in node.targets if isinstance(t, ast.Attribute)}
        self._found: list[int] = []

    def of(self, statement: ast.AST) -> list[int]:
        self._found = []
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            try:
                self._shape(statement)
            except RecursionError:  # such as a sum of a thousand terms
                return []
        return self._found

    def _shape(self, node: object) -> tuple[str, int]:
        """A text that equal shapes share, and the number of nodes."""
        if isinstance(node, ast.Name):
            name = node.id
            return self._imported.get(name) or (name if self._is_builtin(name) else "_"), 1
        if isinstance(node, ast.Constant):
            # A word may be an option, such as "relu". More than that is a message.
            is_prose = isinstance(node.value, str) and not node.value.isidentifier()
            is_huge = isinstance(node.value, int) and node.value.bit_length() > 64
            return "''" if is_prose or is_huge else ascii(node.value), 1
        if isinstance(node, ast.Attribute):
            owner, size = self._shape(node.value)
            return f"{owner}.{'_' if node.attr in self._defined else node.attr}", size + 1
        if isinstance(node, list):
            shapes = [self._shape(each) for each in node]
            return f"[{','.join([text for text, _ in shapes])}]", sum([n for _, n in shapes])
        if isinstance(node, ast.AST):
            return self._composite(node)
        return "", 0  # the name of a function or a parameter

    def _composite(self, node: ast.AST) -> tuple[str, int]:
        is_statement = isinstance(node, ast.stmt)
        if isinstance(node, ast.Call):
            shapes = [self._shape(node.func), self._shape(node.args), *self._keywords(node)]
        elif isinstance(node, ast.JoinedStr):
            shapes = [self._shape(each) for each in node.values if type(each) is not ast.Constant]
        elif isinstance(node, ast.Expr):
            return self._shape(node.value)
        else:
            shapes = [
                self._shape(getattr(node, name, None))
                for name in node._fields
                if name not in _SKIPPED and not (is_statement and name in _BLOCKS)
            ]
        if not shapes:
            return type(node).__name__, 0  # an operator
        text = f"{type(node).__name__}({','.join([text for text, _ in shapes])})"
        size = 1 + sum([size for _, size in shapes])
        if size < _SMALLEST or not (is_statement or isinstance(node, _PARTS)):
            return text, size
        self._found.append(xxh32_intdigest(text.encode()))
        return str(self._found[-1]), size

    def _keywords(self, call: ast.Call) -> list[tuple[str, int]]:
        is_own = getattr(call.func, "id", getattr(call.func, "attr", "")) in self._defined
        shapes = [("" if is_own else each.arg, *self._shape(each.value)) for each in call.keywords]
        return sorted((f"{name}={text}", size + 1) for name, text, size in shapes)

    def _is_builtin(self, name: str) -> bool:
        return name in _BUILTINS and name not in self._defined
