"""Follows the calls that a course's checks make to their own functions."""

import ast
import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from lessongrader.course.cases import Arguments
from lessongrader.judge import expected, verdict
from lessongrader.judge.calls import Calls
from lessongrader.judge.expected import Formula

Function = ast.FunctionDef | ast.Lambda


@dataclass
class Invocation:
    label: str
    key: str | None  # None if the arguments are not plain data
    arguments: str | None  # the `data_key` of those that were passed
    callers: tuple[str, ...]
    is_compared: bool  # it served `match` or `agree`
    is_kept_back: bool
    result: Any = None  # encoded; None if it is not plain data


@dataclass
class Trace:
    instructors_inputs: Collection[str]  # by `arguments_key`
    invocations: list[Invocation] = field(default_factory=list)
    closures: dict[str, tuple[str, ...]] = field(default_factory=dict)  # free names, by label
    _callers: tuple[str, ...] = ()
    _compared: set[str | None] = field(default_factory=set)  # keys that served a comparison
    _comparing: bool = False
    _keeping_back: bool = False

    @contextmanager
    def active(self) -> Iterator[None]:
        trace, observer = _TRACE.set(self), expected.ON_COMPARISON.set(self._compare)
        try:
            yield
        finally:
            _TRACE.reset(trace)
            expected.ON_COMPARISON.reset(observer)

    def _compare(
        self, inputs: Sequence[Arguments], formulas: Sequence[Formula], pays: bool
    ) -> None:
        """Tries every formula on every input, as some wrong answer will need."""
        # Inputs that are written out are the instructor's too. A table of all their values
        # would earn the points, so the bundle goes without the last.
        is_fixed = pays and self._are_instructors(inputs)
        self._comparing = True
        for given in inputs:
            self._keeping_back = is_fixed and arguments_key(given) == arguments_key(inputs[-1])
            for formula in formulas:
                with suppress(Exception):
                    formula(**copy.deepcopy(given))
        self._comparing = self._keeping_back = False

    def _are_instructors(self, inputs: Iterable[Arguments]) -> bool:
        return all(arguments_key(each) in self.instructors_inputs for each in inputs)

    def _check_is_fixed(self) -> bool:
        """Whether the current check's probes are all plain, or have their inputs written out.

        It then expects the same in the instructor's run, and cannot do without any one value.
        """
        probed = verdict.tally().probed
        calls = (call for each in probed if isinstance(each, Calls) for call in each.made or ())
        return bool(probed) and self._are_instructors(call.inputs for call in calls)

    def call(self, label: str, function: Formula, args: Any, kwargs: dict[str, Any]) -> Any:
        callers = self._callers
        key = expected.call_key(label, function, args, kwargs)
        if self._comparing:
            self._compared.add(key)
        made = Invocation(
            label,
            key,
            arguments_key({**dict(enumerate(args)), **kwargs}),
            callers,
            self._comparing,
            self._keeping_back if key in self._compared else self._check_is_fixed(),
            expected.RAISED,
        )
        self.invocations.append(made)
        self._callers = (*callers, label)
        try:
            result = function(*args, **kwargs)
        finally:
            self._callers = callers
        try:
            made.result = expected.encode(result)
        except TypeError:
            made.result = None
        return result


_TRACE: ContextVar[Trace] = ContextVar("trace")


def arguments_key(arguments: Mapping[Any, Any]) -> str | None:
    try:
        return expected.data_key(list(arguments.values()))
    except (TypeError, ValueError, RecursionError):
        return None


def watched(label: str) -> Callable[[Formula], Formula]:
    def decorate(function: Formula) -> Formula:
        def follow(*args: Any, **kwargs: Any) -> Any:
            return _TRACE.get().call(label, function, args, kwargs)

        _TRACE.get().closures[label] = function.__code__.co_freevars
        return expected.labelled(follow, function, label)

    return decorate


def label_of(file: PurePosixPath, function: Function) -> str:
    return f"{file}:{function.lineno}:{function.col_offset}"


def is_helper(node: ast.AST) -> bool:
    """Any function but those that pytest itself calls."""
    if not isinstance(node, ast.FunctionDef):
        return isinstance(node, ast.Lambda)
    is_fixture = any("fixture" in ast.unparse(each) for each in node.decorator_list)
    return not is_fixture and not node.name.startswith(("test", "pytest_"))


def decorated(
    file: PurePosixPath,
    source: bytes,
    decorator: Callable[[str], Any],
    select: Callable[[Function], bool],
) -> bytes:
    """Puts `decorator(label)` on the helpers that `select` picks, and may itself change."""
    name = f"_{decorator.__name__}"

    class Decorate(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if not (isinstance(node, Function) and is_helper(node) and select(node)):
                return self.generic_visit(node)
            self.generic_visit(node)
            mark = ast.Call(ast.Name(name), [ast.Constant(label_of(file, node))], [])
            if isinstance(node, ast.Lambda):
                return ast.Call(mark, [node], [])
            node.decorator_list.append(mark)
            return node

    module = ast.parse(source)
    Decorate().visit(module)
    futures = sum(getattr(each, "module", "") == "__future__" for each in module.body)
    imported = ast.alias(decorator.__name__, name)
    module.body.insert(futures, ast.ImportFrom(decorator.__module__, [imported], 0))
    return f"{ast.unparse(module)}\n".encode()
