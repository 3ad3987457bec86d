"""Builds the students' bundle and the Gradescope zip of one assignment."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import tomlkit

from lessongrader import atomic
from lessongrader.course.bundle import FILE, Bundle
from lessongrader.course.catalog import Assignment, Course
from lessongrader.course.datasets import load_all
from lessongrader.course.starter import starter_notebook
from lessongrader.delivery import gradescope, scripts, stripping, wheel
from lessongrader.errors import UsageError
from lessongrader.evidence.model import Evidence
from lessongrader.judge.context import Context
from lessongrader.judge.plugin import Check
from lessongrader.judge.session import judge
from lessongrader.pipeline import preflight
from lessongrader.result.model import Outcome
from lessongrader.result.threshold import Threshold

Files = dict[PurePosixPath, bytes]
_LAST_SECONDS = 10  # of Gradescope's time-out, in which a stuck grader is stopped


@dataclass(frozen=True)
class Packed:
    student: Path
    gradescope: Path
    hidden_checks: int


def pack(course: Course, bundle: Bundle, out: Path) -> Packed:
    assignment = course.assignment(bundle.assignment)
    bundle = bundle.model_copy(update={"assignment": assignment.name})
    preflight.check(course, assignment)
    checks = _checks(course, assignment)
    hidden = {key: check for key, check in checks.items() if check.hidden}
    visible = checks.keys() - hidden
    _validate(bundle, assignment, {key: checks[key] for key in visible})
    sources, data = _sources(course, assignment), _data(course, assignment)
    stripped = stripping.without(sources, hidden) | data
    if hidden:
        _confirm(stripped, assignment.name, visible)

    lacking = bundle.model_copy(update={"hidden_points": sum(c.points for c in hidden.values())})
    student = out / "student"
    student.mkdir(parents=True, exist_ok=True)
    files = _installable(lacking, stripped) | assignment.files(course.datasets)
    files["action.yml"] = scripts.render("action.yml")
    files[f"{assignment.file_stem}.ipynb"] = starter_notebook(assignment.exercises).encode()
    place(student, files)

    everything = _installable(bundle, sources | data | _references(course, assignment))
    blanks = {
        "runtime": gradescope.RUNTIME,
        "seconds": int(bundle.gradescope_seconds) - _LAST_SECONDS,
    }
    everything |= {name: scripts.render(name, **blanks) for name in ("setup.sh", "run_autograder")}
    atomic.write(out / "gradescope.zip", wheel.zipped(everything))
    return Packed(student, out / "gradescope.zip", len(hidden))


def place(folder: Path, files: dict[str, bytes]) -> None:
    """Replaces an earlier bundle's files, and leaves the rest, such as `.git`, alone."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        atomic.write(folder / name, content)
    for older in folder.glob(wheel.PATTERN):
        if older.name not in files:
            older.unlink()


def _validate(
    bundle: Bundle, assignment: Assignment, visible: dict[tuple[PurePosixPath, str], Check]
) -> None:
    for exercise in assignment.exercises:
        has_one = any(exercise.root / file == exercise.checks for file, _ in visible)
        if not (has_one or exercise.settings.written_only):
            raise UsageError(f"Every check of {exercise.name} is hidden: leave students one.")
    most = sum(check.points for check in visible.values())
    if Threshold.parse(bundle.min_score).points(most) > round(most, 6):
        raise UsageError(f"--min-score is out of reach: the open checks give {most:g} points.")


def _installable(bundle: Bundle, course: Files) -> dict[str, bytes]:
    settings = {PurePosixPath(FILE): bundle.model_dump_json(indent=1).encode()}
    name, content = wheel.build(bundle.assignment, course | settings)
    return {name: content, "install.sh": scripts.render("install.sh")}


def _relative(course: Course, path: Path) -> PurePosixPath:
    return PurePosixPath(path.relative_to(course.root).as_posix())


def _checks(course: Course, assignment: Assignment) -> dict[tuple[PurePosixPath, str], Check]:
    """By file and function, as the judge itself finds them."""
    judged = judge(assignment, Context(Evidence(), load_all(course.datasets)))
    # Or pytest would hand back these modules for the stripped files of the same names.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(str(course.file.parent)):
            del sys.modules[name]
    verdicts = [v for judging in judged.exercises.values() for v in judging.verdicts.values()]
    errors = [f"{v.name}: {v.message}" for v in verdicts if v.outcome is Outcome.ERROR]
    for bug in (*judged.bugs, *errors):
        raise UsageError(bug)
    return {
        (_relative(course, file), function.__name__): verdict.check
        for file, judging in judged.exercises.items()
        for function, verdict in judging.verdicts.items()
    }


def _confirm(files: Files, name: str, visible: set[tuple[PurePosixPath, str]]) -> None:
    """Loads the stripped course, which must hold the open checks and no others."""
    with tempfile.TemporaryDirectory() as folder:
        place(Path(folder), {str(path): content for path, content in files.items()})
        course = Course(Path(folder))
        found = _checks(course, course.assignment(name)).keys()
    for file, function in sorted(found ^ visible):
        raise UsageError(
            f"{file}: {function} cannot be parted from the rest. A hidden check must be a "
            "top-level function that no open check uses."
        )


def _sources(course: Course, assignment: Assignment) -> Files:
    """The exercises' folders, and what they share in the folders above."""
    files: Files = {}
    for exercise in assignment.exercises:
        files.update(wheel.files_under(exercise.folder, course.root))
        if exercise.settings.claims:  # they give the written answer away
            file = _relative(course, exercise.folder / "exercise.toml")
            settings = tomlkit.parse(files[file].decode("utf-8-sig")).unwrap()
            del settings["claims"]
            files[file] = tomlkit.dumps(settings).encode()
        for above in (exercise.folder.parent, course.file.parent):
            for path in (*above.glob("*.py"), *above.glob("lesson.md")):
                files[_relative(course, path)] = path.read_bytes()
    return files


def _data(course: Course, assignment: Assignment) -> Files:
    """With every set that Keras serves, or training on the wrong one could not be told."""
    files, specs = {}, {}
    for name, spec in course.datasets.items():
        if spec.keras or name in assignment.datasets:
            path = PurePosixPath("data", name, spec.file.name)
            files[path] = spec.file.read_bytes()
            specs[name] = spec.model_dump(mode="json", exclude_none=True) | {"file": str(path)}
    lessons = {assignment.exercises[0].lesson: [each.name for each in assignment.exercises]}
    settings = tomlkit.dumps({"lessons": lessons, "datasets": specs})
    return files | {_relative(course, course.file): settings.encode()}


def _references(course: Course, assignment: Assignment) -> Files:
    files: Files = {}
    for exercise in assignment.exercises:
        if exercise.side_files:
            files.update(wheel.files_under(exercise.side_files, course.root))
        elif exercise.reference.is_file():
            files[_relative(course, exercise.reference)] = exercise.reference.read_bytes()
    return files
