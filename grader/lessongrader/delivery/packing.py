"""Builds the students' bundle and the Gradescope zip of one assignment."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import tomlkit

from lessongrader import atomic
from lessongrader.course.bundle import FILE, Bundle
from lessongrader.course.catalog import Assignment, Course
from lessongrader.course.given_files import read_tree
from lessongrader.course.pruning import Files
from lessongrader.course.starter import starter_notebook
from lessongrader.delivery import gradescope, requirements, scripts, secrecy, wheel
from lessongrader.delivery.trial_course import relative
from lessongrader.errors import UsageError
from lessongrader.pipeline import preflight
from lessongrader.result.threshold import Threshold

_LAST_SECONDS = 10  # of Gradescope's time-out, in which a stuck grader is stopped


@dataclass(frozen=True)
class Packed:
    student: Path
    gradescope: Path
    hidden_checks: int
    withheld: list[str]  # open checks that count as hidden, since they would give answers away


def pack(course: Course, bundle: Bundle, out: Path) -> Packed:
    assignment = course.assignment(bundle.assignment)
    bundle = bundle.model_copy(update={"assignment": assignment.name})
    preflight.check(course, assignment)
    sources = _sources(course, assignment)
    data = _data(course, assignment, assignment.datasets, private=False)
    students = secrecy.for_students(course, assignment, bundle, sources, data)
    points = {at: verdict.check.points for at, verdict in students.checks.items()}
    most = sum(points[at] for at in students.shipped)
    if Threshold.parse(bundle.min_score).points(most) > round(most, 6):
        raise UsageError(f"--min-score is out of reach: the open checks give {most:g} points.")

    hidden = points.keys() - students.shipped
    lacking = bundle.model_copy(update={"hidden_points": sum(points[at] for at in hidden)})
    python = (
        text.decode(errors="replace") for f, text in students.files.items() if f.suffix == ".py"
    )
    needed = requirements.for_students(assignment, python, course.packages)
    files = _installable(lacking, students.files, needed) | assignment.files(course.datasets)
    files["action.yml"] = scripts.render("action.yml")
    starter = starter_notebook(assignment.exercises, name=assignment.name)
    files[f"{assignment.file_stem}.ipynb"] = starter.encode()
    place(out / "student", files)

    # With the other sets that Keras serves, so that training on the wrong one is recognised.
    served = [name for name, spec in course.datasets.items() if spec.keras]
    used = {*assignment.datasets, *(served if set(served) & set(assignment.datasets) else ())}
    private = _data(course, assignment, sorted(used), private=True) | _references(
        course, assignment
    )
    everything = _installable(bundle, sources | private, requirements.for_grading(course.packages))
    blanks = {
        "runtime": gradescope.RUNTIME,
        "seconds": int(bundle.gradescope_seconds) - _LAST_SECONDS,
    }
    everything |= {name: scripts.render(name, **blanks) for name in ("setup.sh", "run_autograder")}
    atomic.write(out / "gradescope.zip", wheel.zipped(everything))
    withheld = [f"{each.exercise.name}/{each.name}" for each in students.withheld]
    return Packed(out / "student", out / "gradescope.zip", len(hidden), withheld)


def place(folder: Path, files: dict[str, bytes]) -> None:
    """Replaces an earlier bundle's files, and leaves the rest, such as `.git`, alone."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        atomic.write(folder / name, content)
    for older in folder.glob(wheel.PATTERN):
        if older.name not in files:
            older.unlink()


def _installable(bundle: Bundle, files: Files, needed: list[str]) -> dict[str, bytes]:
    settings = {PurePosixPath(FILE): bundle.model_dump_json(indent=1).encode()}
    name, content = wheel.build(bundle.assignment, {**files, **settings}, needed)
    return {name: content, "install.sh": scripts.render("install.sh")}


def _sources(course: Course, assignment: Assignment) -> dict[PurePosixPath, bytes]:
    """The exercises' folders, and what they share in the folders above."""
    files: dict[PurePosixPath, bytes] = {}
    for exercise in assignment.exercises:
        files.update(wheel.files_under(exercise.folder, course.root))
        for above in (exercise.folder.parent, course.file.parent):
            for path in (*above.glob("*.py"), *above.glob("lesson.md")):
                files[relative(course, path)] = path.read_bytes()
    return files


def _data(
    course: Course, assignment: Assignment, names: Iterable[str], private: bool
) -> dict[PurePosixPath, bytes]:
    """These data sets, and a course.toml that lists them. Fresh rows are for no student's eyes."""
    files: dict[PurePosixPath, bytes] = {}
    specs = {}
    for name in names:
        spec = course.datasets[name]
        specs[name] = spec.model_dump(mode="json", exclude_none=True, exclude={"fresh"})
        for key, file in {"file": spec.file, "fresh": spec.fresh if private else None}.items():
            if file:
                path = PurePosixPath("data", name, file.name)
                files |= {path.parent / at: content for at, content in read_tree(file).items()}
                specs[name][key] = str(path)
    lessons: dict[str, list[str]] = {}
    for exercise in assignment.exercises:
        lessons.setdefault(exercise.lesson, []).append(exercise.name)
    settings: dict[str, object] = {
        "packages": list(course.packages),
        "lessons": lessons,
        "datasets": specs,
    }
    if assignment.name in course.assignments:
        settings["assignments"] = {assignment.name: [each.name for each in assignment.exercises]}
    return files | {relative(course, course.file): tomlkit.dumps(settings).encode()}


def _references(course: Course, assignment: Assignment) -> dict[PurePosixPath, bytes]:
    files: dict[PurePosixPath, bytes] = {}
    for exercise in assignment.exercises:
        if exercise.side_files:
            files.update(wheel.files_under(exercise.side_files, course.root))
        elif exercise.reference.is_file():
            files[relative(course, exercise.reference)] = exercise.reference.read_bytes()
    return files
