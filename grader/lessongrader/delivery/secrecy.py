"""Makes the course that students get: what is on an allow list, with values for formulas."""

import ast
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import tomlkit

from lessongrader.course import pruning
from lessongrader.course.bundle import Bundle
from lessongrader.course.cases import PRACTICE, Cases, load_probes
from lessongrader.course.catalog import Assignment, Course, Exercise
from lessongrader.course.pruning import CheckId, Files
from lessongrader.delivery import substitution, trial_course
from lessongrader.delivery.formula_tracing import Trace, arguments_key
from lessongrader.errors import UsageError
from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Probe
from lessongrader.judge.plugin import Verdict
from lessongrader.result.model import Outcome

_INSTRUCTORS_KEYS = ("claims", "variants")  # and the rubric
_NOT_SHIPPED = "is hidden, or needs a formula or inputs that are yours too (draw them with @calls)"
_MOST_CASES = 20  # a longer list is one result, in which any number would be found by chance
_NUDGE = 1 + 2e-6  # shows in single precision, and lies within any check's tolerance


@dataclass(frozen=True)
class StudentsCourse:
    files: Files
    checks: dict[CheckId, Verdict]  # all of the instructor's, judged on an empty run
    shipped: set[CheckId]

    @property
    def withheld(self) -> list[Verdict]:
        """Open checks that need a formula, or the values that the instructor's run expects."""
        return [v for at, v in self.checks.items() if at not in self.shipped and not v.check.hidden]


def for_students(
    course: Course, assignment: Assignment, bundle: Bundle, sources: Files, data: Files
) -> StudentsCourse:
    """`sources` holds the exercises' folders, and `data` the course's settings and data sets."""
    nothing = {each.name: Evidence() for each in assignment.exercises}
    checks = trial_course.verdicts(course, nothing)
    for bug in (each for each in checks.values() if each.outcome is Outcome.ERROR):
        raise UsageError(f"{bug.name}: {bug.message}")
    shipped = {at for at, verdict in checks.items() if not verdict.check.hidden}
    _require_one_each(course, assignment, shipped, "is hidden")
    code = {f: text for f, text in sources.items() if not (_is_public(f) or _is_settings(f))}

    def whole(code: Files) -> dict[PurePosixPath, bytes]:
        """Adds the texts, settings and data, and gives the probes their practice inputs."""
        probes = {f: text + PRACTICE.encode() for f, text in code.items() if f.name == "probes.py"}
        return {**code, **probes, **_described(sources, code), **data}

    open_code = pruning.needed(code, shipped)
    probed = [
        exercise
        for exercise in assignment.exercises
        if trial_course.relative(course, exercise.folder / "probes.py") in open_code
    ]
    names = _answer_names(probed, code, open_code)
    emptied, tables, failing = _substituted(open_code, whole, probed, names, bundle)
    shipped -= failing
    _require_one_each(course, assignment, shipped, _NOT_SHIPPED)

    files = whole(pruning.needed(emptied, shipped)) | tables
    with trial_course.written(files) as final:
        for file, name in sorted(trial_course.verdicts(final, nothing).keys() ^ shipped):
            raise UsageError(
                f"{file}: {name} cannot be parted from the rest. A check must be a top-level "
                "function, and an open check cannot use a hidden one."
            )
    return StudentsCourse(files, checks, shipped)


def _substituted(
    code: Files,
    whole: Callable[[Files], dict[PurePosixPath, bytes]],
    probed: list[Exercise],
    answer_names: Collection[str],
    bundle: Bundle,
) -> tuple[Files, dict[PurePosixPath, bytes], set[CheckId]]:
    """The code with its formulas emptied; their values; and the checks that then judge otherwise.

    The references are judged as they ran, and again with their results nudged.
    """
    traces = Trace(_inputs(probed)), Trace(_inputs(probed))
    due = []
    with trial_course.written(whole(substitution.watched(code))) as watched:
        exact = trial_course.run_references(watched, probed, bundle)
        runs = exact, {name: _nudged(evidence) for name, evidence in exact.items()}
        for trace, evidence in zip(traces, runs, strict=True):
            with trace.active():
                due.append(trial_course.verdicts(watched, evidence))
        practice = _inputs([watched.exercises[name] for name in exact])
    for short in (each for each in due[0].values() if each.outcome is not Outcome.PASSED):
        raise UsageError(
            f"The reference of {short.exercise.name} must pass {short.name}, so that `pack` can "
            f"tell what that check expects: {short.message}"
        )

    returned = [part for e in exact.values() for p in e.of(Probe) for part in _results(p.value)]
    labels = substitution.by_source(code, answer_names)
    labels |= substitution.by_behaviour(*traces, practice, returned)
    emptied = substitution.replaced(code, labels, traces[0])
    tables = substitution.tables(labels, traces[0])

    failing = set()
    with trial_course.written(whole(emptied) | tables) as trial:
        for evidence, verdicts in zip(runs, due, strict=True):
            found = trial_course.verdicts(trial, evidence)
            failing |= {at for at in verdicts if found[at].outcome != verdicts[at].outcome}
    return emptied, tables, failing


def _require_one_each(
    course: Course, assignment: Assignment, shipped: Collection[CheckId], why: str
) -> None:
    files = {file for file, _ in shipped}
    for exercise in (each for each in assignment.exercises if not each.settings.written_only):
        if trial_course.relative(course, exercise.checks) not in files:
            raise UsageError(f"Every check of {exercise.name} {why}: leave students one.")


def _is_public(file: PurePosixPath) -> bool:
    match file.parts:
        case (_, _, "lesson.md") | (_, _, _, "task.md" | "starter.py") | (_, _, _, "files", *_):
            return True
    return False


def _is_settings(file: PurePosixPath) -> bool:
    return file.match("exercises/*/*/exercise.toml") or file.match("exercises/*/*/bands.json")


def _described(sources: Files, code: Files) -> dict[PurePosixPath, bytes]:
    """The texts; and the settings, with only the bands and mistakes that the code names."""
    python = (pruning.parse(f, text) for f, text in code.items() if f.suffix == ".py")
    named = {text for module in python for text in pruning.strings(module)}
    originals = (pruning.strings(m) for m in _modules(sources))
    unnamed = set().union(*originals) - named  # a name that is put together is in neither
    files = {file: content for file, content in sources.items() if _is_public(file)}
    settings: dict[str, Any]
    for file, content in ((file, sources[file]) for file in sources if _is_settings(file)):
        if file.name == "bands.json":
            files[file] = json.dumps(_without(json.loads(content), unnamed), indent=1).encode()
        else:
            settings = tomlkit.parse(content.decode("utf-8-sig")).unwrap() | {"rubric": []}
            settings = {k: v for k, v in settings.items() if k not in _INSTRUCTORS_KEYS}
            settings = _without(settings, unnamed - set(settings.get("allows", ())))
            files[file] = tomlkit.dumps(settings).encode()
    return files


def _modules(files: Files) -> Iterator[ast.Module]:
    for file in (file for file in files if file.match("exercises/*/*/checks.py")):
        yield pruning.parse(file, files[file])


def _without(settings: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    for table in settings.keys() & {"bands", "curves", "mistakes"}:
        settings[table] = {k: v for k, v in settings[table].items() if k not in names}
    return settings


def _answer_names(exercises: list[Exercise], code: Files, open_code: Files) -> set[str]:
    """What the probes look for in a reference, and what any check compares a function with."""
    names: set[str] = set()
    for exercise in exercises:
        module = ast.Module([], [])
        with suppress(OSError, SyntaxError):  # running it will say what is wrong
            module = ast.parse(exercise.reference.read_bytes())
        defined = {n.name for n in module.body if isinstance(n, ast.FunctionDef | ast.ClassDef)}
        asked = pruning.strings(ast.parse(exercise.probes))
        names |= defined & {name.rpartition(".")[2] for name in asked}
    for file in substitution.of_judge(open_code):
        names |= substitution.named_in_comparisons(file, code[file])
    return names


def _inputs(exercises: list[Exercise]) -> set[str]:
    probes = (probe for each in exercises for probe in load_probes(each.probes).values())
    generated = (given for each in probes if isinstance(each, Cases) for given in each.inputs())
    return set(filter(None, map(arguments_key, generated)))


def _results(value: Any) -> Iterator[Any]:
    """What a call returned, whole; of a probe's other data, each part down to a short list's."""
    if isinstance(value, dict) and "value" in value:
        yield value["value"]
    elif isinstance(value, dict) and "outcomes" in value:
        for outcome in value["outcomes"] or ():
            yield from _results(outcome)
    else:
        yield value
        if isinstance(value, dict | list) and len(value) <= _MOST_CASES:
            for item in value.values() if isinstance(value, dict) else value:
                yield from _results(item)


def _nudged(evidence: Evidence) -> Evidence:
    """As another right answer might have left it."""

    def nudge(value: Any, is_result: bool) -> Any:
        if isinstance(value, Mapping):
            return {key: nudge(item, is_result or key == "value") for key, item in value.items()}
        if isinstance(value, list):
            return [nudge(item, is_result) for item in value]
        is_moved = type(value) is float or (is_result and type(value) is int)
        return value * _NUDGE if is_moved else value

    records = [
        each.model_copy(update={"value": nudge(each.value, False)})
        if isinstance(each, Probe)
        else each
        for each in evidence.records
    ]
    return evidence.model_copy(update={"records": tuple(records)})
