"""Finds the functions in a course's checks that work out answers, and swaps them for values."""

import ast
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from lessongrader.course.pruning import Files, parse
from lessongrader.delivery import formula_tracing
from lessongrader.delivery.formula_tracing import Function, Invocation, Trace
from lessongrader.judge import expected


def of_judge(files: Files) -> dict[PurePosixPath, bytes]:
    """The Python that the judge runs. Probes run in the kernel, and hold no expected values."""
    return {f: text for f, text in files.items() if f.suffix == ".py" and f.name != "probes.py"}


def watched(files: Files) -> dict[PurePosixPath, bytes]:
    return dict(files) | {
        file: formula_tracing.decorated(file, source, formula_tracing.watched, lambda _: True)
        for file, source in of_judge(files).items()
    }


def named_in_comparisons(file: PurePosixPath, source: bytes) -> set[str]:
    """What is handed to `match` or `agree`, also on a path that the reference does not take."""
    return {
        node.id
        for argument in _compared(parse(file, source))
        for node in _uncalled(argument)
        if isinstance(node, ast.Name)
    }


def _compared(module: ast.Module) -> Iterator[ast.expr]:
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name))) if name == "re" or name.isupper():
                pass  # a regular expression
            case ast.Call(ast.Attribute(_, "match" | "agree"), args, keywords):
                yield from (*args, *(each.value for each in keywords))


def _uncalled(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if child is not getattr(node, "func", None) and not isinstance(node, ast.Lambda):
            yield from _uncalled(child)


def by_source(files: Files, names: Collection[str]) -> set[str]:
    """Labels of the functions with these names, and of lambdas handed to `match` or `agree`."""
    labels = set()
    for file, source in of_judge(files).items():
        module = parse(file, source)
        suspects: list[ast.AST] = list(_compared(module))
        for node in ast.walk(module):
            match node:
                case (
                    ast.FunctionDef(name)
                    | ast.ClassDef(name)
                    | ast.Assign([ast.Name(name)])
                    | ast.AnnAssign(ast.Name(name))
                ) if name in names:
                    suspects.append(node)
        inside = (node for suspect in suspects for node in ast.walk(suspect))
        labels |= {
            formula_tracing.label_of(file, node) for node in inside if isinstance(node, Function)
        }
    return labels


def by_behaviour(
    exact: Trace, nudged: Trace, inputs: Collection[str | None], returned: Sequence[Any]
) -> set[str]:
    """Labels of the functions that serve `match` or `agree`, and of those that do their job.

    The traces are of the reference's results as they were, and nudged. A function that is called
    alike in both does not look at the student's work. It is a formula if it takes a probe's
    `inputs`, or gives what the reference `returned`.
    """
    labels = {each.label for each in exact.invocations if each.is_compared}
    keys = {each.key for each in exact.invocations} - {None}
    answers = defaultdict(list)
    for numbers in map(_flat, returned):
        answers[len(numbers)].append(numbers)

    def are_answers(own: list[Invocation]) -> bool:
        results = [_flat(expected.decode(each.result)) for each in own]
        if all(number in (0, 1) for numbers in results for number in numbers):
            return False  # any yes or no agrees with something
        return all(any(np.allclose(r, n, 1e-4, 1e-6) for n in answers[len(r)]) for r in results)

    for label in {each.label for each in nudged.invocations} - labels:
        own = [each for each in nudged.invocations if each.label == label]
        takes_inputs = all(each.arguments in inputs for each in own)
        if all(each.key in keys for each in own) and (takes_inputs or are_answers(own)):
            labels.add(label)
    return labels


def _flat(value: Any) -> list[float]:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [number for item in items for number in _flat(item)]
    return [] if value is None or isinstance(value, str) else np.ravel(value).tolist()


def replaced(files: Files, labels: Collection[str], trace: Trace) -> dict[PurePosixPath, bytes]:
    """With those functions emptied."""

    def rewritten(file: PurePosixPath, source: bytes) -> bytes:
        def emptied(function: Function) -> bool:
            if (label := formula_tracing.label_of(file, function)) not in labels:
                return False
            # Naming the free variables keeps them in the closure, where they identify a call.
            free = ast.Tuple([ast.Name(name) for name in trace.closures.get(label, ())])
            if isinstance(function, ast.Lambda):
                function.body = free
            else:
                function.body = [ast.Return(free)]
            return True

        return formula_tracing.decorated(file, source, expected.stored, emptied)

    return dict(files) | {file: rewritten(file, text) for file, text in of_judge(files).items()}


def tables(labels: Collection[str], trace: Trace) -> dict[PurePosixPath, bytes]:
    """What the checks got from those functions, for the files that define them."""
    outermost = [
        each
        for each in trace.invocations
        if each.label in labels and not any(caller in labels for caller in each.callers)
    ]
    left_out = {None, *(each.key for each in outermost if each.is_kept_back)}
    found: dict[PurePosixPath, dict[str | None, Any]] = defaultdict(dict)
    for each in outermost:
        if each.key not in left_out and each.result is not None:
            file = PurePosixPath(each.label.rsplit(":", 2)[0])
            found[file.with_suffix(expected.SUFFIX)][each.key] = each.result
    return {file: json.dumps(values).encode() for file, values in found.items()}
