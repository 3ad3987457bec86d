"""The student's top-level statements, each with the names that it reads and changes.

This is read from the source, without running it, to tell what a statement that never ran would
have done.
"""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from lessongrader.advice.places import module_source
from lessongrader.intake.submission import Submission

# Each is many times what honest work needs, and keeps time and memory in bounds for any other.
_MOST_PARSED = 200_000  # characters; further steps are only scanned
_MOST_FOLLOWED = 500_000  # names taken over from functions
_TOO_ODD = (ValueError, RecursionError, MemoryError)  # null bytes, or nesting without end
_MAGIC = re.compile(
    r"^([ \t]*)(?:%%?time(?:it)?\b[ \t]*|((?:%%?[a-z]|![^=]|(?:pip3?|conda) install ).*))", re.M
)
_FENCE = re.compile(r"\A\s*```\w*\n(.*)\n```\s*\Z", re.DOTALL)
_BINDING = re.compile(
    r"^[ \t]*(?:(?:def|class) +(\w+)|(?:from \S+ )?import +(.*)|for +(.{1,200}?) in |"
    r"([\w ,()]{1,200})[-+*/]?=(?!=)|(\w+)\.(?:add|compile|fit)\()",
    re.M,
)
_CHANGES_OWNER = re.compile(
    r"add|append|extend|insert|update|pop|remove|sort|compile|build|adapt|fit\w*|partial_fit"
    r"|load_weights|set_weights|train_on_batch|load_state_dict"
)
_PREPROCESSOR = re.compile(r"scal|encod|pca|token|vectori|imput|norm|datagen|^sc$|^le$", re.I)
_TRAINS = re.compile(
    r"fit|fit_generator|partial_fit|apply_gradients|minimize|backward|search|cross_val\w+"
    r"|train(?!_test)\w*"
)
_SCORES = re.compile(r"(evaluate|predict|test)\w*|score|decision_function|\w+_score")
_PLOTS = re.compile(r"\w*plot\w*|bar|barh|scatter|hist|imshow|heatmap|line|show|add_trace")
_NETWORK = {"Sequential", "Model", "Dense", "Linear", "compile", "load_model", "GradientTape"}


@dataclass(eq=False)
class Statement:
    """What the student's functions do counts for the statements that use them."""

    step: int  # for code in a Markdown cell, the cell's number
    line: int
    reads: set[str] = field(default_factory=set)
    assigns: set[str] = field(default_factory=set)  # `*` for `from x import *`
    changes: set[str] = field(default_factory=set)  # in place
    calls: set[str] = field(default_factory=set)  # functions and methods, by their last name
    words: set[str] = field(default_factory=set)  # strings, attributes and keyword arguments
    imports: str = ""  # the dotted name; `import a, b` is two statements
    is_definition: bool = False
    has_effect: bool = False  # it does more than give a name a value, so it may show something
    uses_network: bool = False

    @property
    def writes(self) -> set[str]:
        return self.assigns | self.changes

    @property
    def trains(self) -> bool:
        return self._does(_TRAINS)

    @property
    def scores(self) -> bool:
        return self._does(_SCORES)

    @property
    def plots(self) -> bool:
        return self._does(_PLOTS)

    def _does(self, names: re.Pattern[str]) -> bool:
        return not self.is_definition and any(map(names.fullmatch, self.calls))


def statements(submission: Submission) -> list[Statement]:
    """In the order of the run. Every step has one at least."""
    sources = [step.source for step in submission.steps]
    found = [
        statement
        for step, parsed in enumerate(_parsed_in_turn(enumerate(sources)))
        for statement in parsed or [_scanned(sources[step], step)]
    ]
    modules = (name for name in submission.side_files if name.endswith(".py"))
    helpers = _parsed_in_turn((0, module_source(submission, name)) for name in modules)
    return _resolved(found, list(chain.from_iterable(helpers)))


def in_markdown(submission: Submission) -> list[Statement]:
    """The statements of Markdown cells that hold nothing but code."""
    cells = (cell for cell in submission.cells if cell.kind == "markdown")
    parsed = _parsed_in_turn((cell.number, _FENCE.sub(r"\1", cell.source)) for cell in cells)
    code = (each for each in parsed if any(s.writes or s.calls for s in each))
    return _resolved(list(chain.from_iterable(code)), [])


def _parsed_in_turn(sources: Iterable[tuple[int, str]]) -> Iterator[list[Statement]]:
    left = _MOST_PARSED
    for step, source in sources:
        fits = len(source) <= left
        left -= fits * len(source)
        yield _parsed(source, step) if fits else []


def _parsed(source: str, step: int) -> list[Statement]:
    """Empty if the source is not valid Python."""
    with suppress(SyntaxError, *_TOO_ODD):
        return [statement for node in _tree(source).body for statement in _of_node(node, step)]
    return []


def syntax_error(source: str) -> SyntaxError | None:
    """Python's own complaint about a step, if it has one."""
    try:
        with suppress(*_TOO_ODD):
            _tree(source[:_MOST_PARSED])
    except SyntaxError as error:
        return error
    return None


def _tree(source: str) -> ast.Module:
    plain = _MAGIC.sub(lambda magic: magic[1] + ("pass" if magic[2] else ""), source)
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(plain)


def _of_node(node: ast.stmt, step: int) -> Iterator[Statement]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            yield Statement(
                step, node.lineno, assigns={_bound(alias)}, imports=package + alias.name
            )
        return
    decorators = getattr(node, "decorator_list", ())
    statement = Statement(step, min(each.lineno for each in (node, *decorators)))
    _Names(statement).visit(node)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        statement.is_definition, statement.assigns = True, {node.name}
    yield statement


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _scanned(source: str, step: int) -> Statement:
    """The best guess at code with a syntax error, which fails as a whole."""
    words = set(re.findall(r"\w+", source))
    targets = " ".join(found[found.lastindex or 0] for found in _BINDING.finditer(source))
    return Statement(
        step,
        1,
        reads=words,
        assigns=set(re.findall(r"\w+", targets)),
        calls=set(re.findall(r"\b(\w+)\(", source)),
        words=words,
        has_effect=True,
    )


class _Names(ast.NodeVisitor):
    """Visits in the order of evaluation, so that a name set before its use is not read."""

    def __init__(self, statement: Statement) -> None:
        self._found = statement

    def generic_visit(self, node: ast.AST) -> None:
        first = ("value", "iter", "generators")
        for _, value in sorted(ast.iter_fields(node), key=lambda pair: pair[0] not in first):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    self.visit(child)

    def visit(self, node: ast.AST) -> None:
        found = self._found
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                found.assigns.add(name)
            case ast.arg(name):
                found.assigns.add(name)
            case ast.alias():
                found.assigns.add(_bound(node))
            case ast.Name(name) | ast.AugAssign(ast.Name(name)) if name not in found.assigns:
                found.reads.add(name)
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                found.changes.add(_owner(node))
            case ast.Constant(str(word)) | ast.Attribute(attr=word) | ast.keyword(str(word)):
                found.words.add(word)
            case ast.Expr():
                found.has_effect = True
            case ast.Call():
                self._call(node)
        self.generic_visit(node)

    def _call(self, call: ast.Call) -> None:
        match call.func:
            case ast.Name(name):
                self._found.calls.add(name)
            case ast.Attribute(owner, method):
                if not (method == "fit" and _PREPROCESSOR.search(_owner(owner))):
                    self._found.calls.add(method)
                in_place = any(keyword.arg == "inplace" for keyword in call.keywords)
                if in_place or _CHANGES_OWNER.fullmatch(method):
                    self._found.changes.add(_owner(owner))


def _owner(node: ast.AST) -> str:
    """`a` of `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _resolved(found: list[Statement], helpers: list[Statement]) -> list[Statement]:
    functions = {n: each for each in (*helpers, *found) if each.is_definition for n in each.assigns}
    modules = {name for each in found if each.imports for name in each.assigns}
    networks: set[str] = set()
    left = _MOST_FOLLOWED
    for statement in (each for each in found if not each.is_definition):
        for function in _reached(statement, functions):
            left -= 1 + len(function.reads) + len(function.calls) + len(function.words)
            if left < 0:
                break
            statement.reads |= function.reads
            statement.calls |= function.calls
            statement.words |= function.words
            statement.changes |= function.changes & function.reads  # the others are its own
            statement.has_effect |= function.has_effect
        statement.changes -= {"", *(statement.changes & modules)}  # np.append() changes nothing
        builds = statement.calls & _NETWORK
        statement.uses_network = bool(builds or statement.reads & networks)
        statement.uses_network |= "epochs" in statement.words
        if statement.calls & networks:  # a model that is called like a function
            statement.calls.add("predict")
        networks |= statement.writes if builds else set()
    return found


def _reached(user: Statement, functions: Mapping[str, Statement]) -> Iterator[Statement]:
    """The functions that a statement uses, and those that they use."""
    seen, pending = {user}, [user]
    while pending:
        each = pending.pop()
        for function in filter(None, map(functions.get, sorted(each.reads | each.calls))):
            if function not in seen:
                seen.add(function)
                pending.append(function)
                yield function
