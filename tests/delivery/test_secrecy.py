"""What a student finds in a bundle earns nothing, and the bundle marks as the course does."""

import ast
import builtins
import inspect
import math
import shutil
from contextlib import suppress
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pytest
from scipy import special

import lessongrader.checks
from lessongrader.authoring.verify import verify
from lessongrader.course.bundle import Bundle
from lessongrader.course.cases import Cases, load_probes
from lessongrader.course.catalog import Course
from lessongrader.delivery import packing
from lessongrader.errors import UsageError
from lessongrader.judge.differences import Tolerance
from lessongrader.kernel.probing import plain
from lessongrader.pipeline.grading import Grader, Options

HERE = "exercises/week/curves"
# Each check finds its expected values in another of the ways that docs/probes.md allows.
OWN_COURSE = {
    "exercises/course.toml": '[lessons]\nweek = ["curves"]',
    "exercises/week/lesson.md": "# Week",
    "exercises/week/shared.py": """
        import numpy as np
        def smooth(z):
            "SECRET docstring"
            return np.log1p(np.exp(z))
        def unused(z): return "SECRET"
    """,
    f"{HERE}/task.md": "# Curves\n\n**Question (1 point).** Why?",
    f"{HERE}/exercise.toml": """
        rubric = ["SECRET rubric"]  # SECRET comment
        [mistakes.wrong-axis]
        title = "Wrong axis"
        fix = "Use the last."
    """,
    f"{HERE}/probes.py": """
        import numpy as np
        from lessongrader.probes import calls

        @calls("softmax")
        def probe_softmax(rng):
            for shape in (2, (2, 3), (4, 4)):
                yield {"z": rng.normal(size=shape).round(1)}

        @calls("softplus")
        def probe_softplus(rng):
            yield {"z": rng.normal(size=3)}

        @calls("cube")
        def probe_written_out(rng):
            yield from ({"z": np.arange(2.0, stop)} for stop in (3, 4, 5))

        @calls("square")
        def probe_square(rng):
            yield from ({"x": x} for x in (3.5, 7.5))

        @calls("unsoftplus")
        def probe_inverse(rng):
            yield {"y": rng.uniform(1, 2, 3)}

        def probe_plain(lab):
            return lab.call(lab.function("swish"), 1.5)
    """,
    f"{HERE}/checks.py": """
        import numpy as np
        from lessongrader.checks import Calls, check, expect
        from ..shared import smooth

        def softmax(z, axis=-1):
            return np.exp(z) / np.exp(z).sum(axis, keepdims=True)  # SECRET comment

        def gated(x):
            return x / (1 + np.exp(-x))

        def squared(x):
            return np.power(x, 2)

        def forwards(z):
            return np.logaddexp(0, z)

        def leftover(z): return "SECRET"

        @check(points=2)
        def test_softmax(probe_softmax: Calls):
            probe_softmax.match(softmax, {"wrong-axis": lambda z: softmax(z, axis=0)})

        @check(points=1)
        def test_in_a_loop(probe_softplus: Calls):
            for call in probe_softplus:
                expect(call.returned(), "softplus").close_to(smooth(**call.inputs))

        @check(points=1)
        def test_written_out(probe_written_out: Calls):
            probe_written_out.match(lambda z: np.power(z, 3))

        @check(points=1)
        def test_plain(probe_plain: dict):
            expect(probe_plain.get("value"), "swish").close_to(gated(1.5))

        @check(points=1)
        def test_written_out_in_a_loop(probe_square: Calls):
            for call in probe_square:
                expect(call.returned(), "square").close_to(squared(**call.inputs))

        @check(points=4)
        def test_inverse(probe_inverse: Calls, probe_softplus: Calls):
            probe_softplus.match(forwards)
            for call in probe_inverse:
                expect(forwards(call.array((3,))), "the way back").close_to(call.inputs["y"])
    """,
    **{
        f"{HERE}/{name}": "def softmax(z): return 'SECRET'"
        for name in ("checks.py~", "checks.py.bak", "notes.md", "solution.py", "old/checks.py")
    },
    f"{HERE}/draft.py": "def SECRET(:",
    "reference/week/curves.py": """
        import numpy as np
        def softmax(z): return np.exp(z) / np.exp(z).sum(-1, keepdims=True)
        def softplus(z): return np.log(1 + np.exp(z))
        def unsoftplus(y): return np.log(np.expm1(y))
        def cube(z): return z * z * z
        def square(x): return x * x
        def swish(x): return x / (1 + np.exp(-x))
    """,
}


def unpacked(course, name, out):
    """The course inside the students' wheel."""
    packed = packing.pack(course, Bundle(assignment=name), out)
    (wheel,) = packed.student.glob("*.whl")
    ZipFile(wheel).extractall(out / "wheel")
    return packed, Course(out / "wheel/lessongrader/_bundled")


def pasted(exercise, student, more=""):
    """A hand-in of the bundle's checks, in which each formula answers from the bundle's values."""
    table = exercise.folder / "checks.expected.json"
    source = exercise.checks.read_text().replace("from ..shared import smooth", "")
    source += "\n__file__ = 'checks.py'  # the values lie beside that\n"
    return {f"{student}/checks.py": source + more, f"{student}/{table.name}": table.read_text()}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    top = tmp_path_factory.mktemp("own")
    for name, text in OWN_COURSE.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(dedent(text))
    packed, bundle = unpacked(Course(top), "curves", top / "out")
    return SimpleNamespace(course=Course(top), packed=packed, bundle=bundle)


def test_a_bundle_holds_only_what_is_on_the_allow_list(own):
    top = own.bundle.file.parent
    files = {str(path.relative_to(top)): path.read_text() for path in top.rglob("*.*")}
    here = ("task.md", "exercise.toml", "probes.py", "checks.py", "checks.expected.json")
    above = ("lesson.md", "shared.py", "shared.expected.json")
    assert files.keys() == {
        "course.toml",
        *(f"week/{name}" for name in above),
        *(f"week/curves/{name}" for name in here),
    }
    for trace in ("SECRET", "np.exp(", "np.power", "log1p", "logaddexp"):
        assert [name for name, text in files.items() if trace in text] == []


def test_a_check_that_applies_a_formula_to_the_answer_counts_as_hidden(own):
    assert "curves/inverse" in own.packed.withheld
    assert Bundle.installed(own.bundle.root).hidden_points == 6


def test_a_bundle_lacks_the_inputs_and_values_that_would_be_the_instructors_too(own):
    folder = own.bundle.exercises["curves"].folder
    shipped = "".join(path.read_text() for path in folder.glob("*.*"))
    assert [each for each in ("1.22636", "56.25", "probe_plain") if each in shipped] == []
    assert own.packed.withheld == ["curves/plain", "curves/written-out-in-a-loop", "curves/inverse"]


def test_the_bundles_values_mark_practice_and_earn_nothing_from_the_instructor(own, grade_class):
    right = own.course.exercises["curves"].reference.read_text()
    table = "\ncube = lambda z: {1: [8], 2: [8, 27]}[len(z)]\n"  # all that the bundle knows of it
    files = pasted(own.bundle.exercises["curves"], "table", table)
    assert "64.0" not in files["table/checks.expected.json"]
    others = {"right.py": right, "columns.py": right.replace("sum(-1", "sum(0")}
    practice = grade_class(files | others, "curves", course=own.bundle.root, jobs=1)
    assert (practice["right"].score, practice["right"].max_score) == (4, 4)
    assert [each.id for each in practice["columns"].mistakes] == ["wrong-axis"]
    assert practice["table"].score == 3
    assert grade_class(files, "curves", course=own.course.root, jobs=1)["table"].score == 0


def test_a_reference_that_fails_is_refused_with_the_reason(own, tmp_path):
    shutil.copytree(own.course.root, tmp_path / "c", ignore=shutil.ignore_patterns("out"))
    course = Course(tmp_path / "c")
    course.exercises["curves"].reference.unlink()
    with pytest.raises(UsageError, match=r"Add .*curves\.py"):
        packing.pack(course, Bundle(assignment="curves"), tmp_path / "out")
    checks = course.exercises["curves"].checks
    checks.write_text(checks.read_text().replace("np.power(z, 3)", "z"))
    shutil.copy(own.course.exercises["curves"].reference, course.exercises["curves"].reference)
    with pytest.raises(UsageError, match=r"must pass written-out.*cube\(z=\[2\]\) returned \[8\]"):
        packing.pack(course, Bundle(assignment="curves"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def foundations(tmp_path_factory):
    return unpacked(Course(), "foundations", tmp_path_factory.mktemp("foundations"))


def test_the_bundle_of_a_numpy_lesson_is_whole_and_under_5_mb(foundations):
    packed, bundle = foundations
    # A tolerance, which some answers' results go into, must not be taken for a formula.
    assert "return SIGMAS *" in bundle.exercises["dropout"].checks.read_text()
    assert packed.hidden_checks == 0
    assert sum(path.stat().st_size for path in packed.student.iterdir()) < 5e6


def test_nothing_pasted_from_the_foundations_bundle_earns_a_point(foundations, grade_class):
    files = {}
    for name, exercise in foundations[1].exercises.items():
        files |= pasted(exercise, name)
    # Functions that only hand their input back, as a table might for what it does not hold.
    names = ("sigmoid", "tanh", "elu", "softmax", "dropout", "clip_by_norm", "update")
    files["echo.py"] = " = ".join([*names, "lambda first, *_: first"])
    # The package is in the bundle too.
    files["imported.py"] = "from lessongrader.checks import softmax"
    files["copied.py"] = Path(inspect.getfile(lessongrader.checks.softmax)).read_text()
    results = grade_class(files, "foundations", jobs=1)
    assert "the grader's" in str(results["copied"].checks)
    assert {name: each.score for name, each in results.items()} == dict.fromkeys(results, 0)


def arithmetic_functions(files):
    """Each function in these files that needs nothing but NumPy, SciPy and `math`, as if pasted."""
    harmless = ("abs", "bool", "float", "int", "len", "list", "max", "min", "range", "sum", "zip")
    scope = {"np": np, "math": math, "special": special}
    scope["__builtins__"] = {name: getattr(builtins, name) for name in (*harmless, "__import__")}
    for file in files:
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and "import" not in ast.unparse(node):
                node.decorator_list = []
                with suppress(NameError):
                    exec(f"from __future__ import annotations\n{ast.unparse(node)}", scope)
                    yield f"{file.name}: {node.name}", scope.pop(node.name)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_no_function_of_the_package_or_of_an_exercise_that_trains_is_an_answer():
    course, answers = Course(), []
    for exercise in (each for each in course.exercises.values() if not each.settings.datasets):
        solved = dict(arithmetic_functions([exercise.reference]))
        for probe in load_probes(exercise.probes).values():
            if isinstance(probe, Cases) and probe.function != "dropout":  # mostly the identity
                right = solved.get(f"{exercise.reference.name}: {probe.function}")
                with suppress(NameError, TypeError):  # it leans on the rest of its file
                    answers.append((probe, [plain(right(*a.values())) for a in probe.inputs()]))

    def solved_by(files):
        for name, function in arithmetic_functions(files):
            for probe, values in answers:
                with suppress(Exception), np.errstate(all="ignore"):
                    made = (plain(function(*given.values())) for given in probe.inputs())
                    if not any(map(Tolerance().difference, made, values)):
                        yield name

    assert "checks.py: softmax" in solved_by([course.exercises["activations"].checks])
    trained = [each.folder for each in course.exercises.values() if each.settings.datasets]
    folders = [Path(lessongrader.__file__).parent, *trained]
    assert list(solved_by(file for top in folders for file in top.rglob("*.py"))) == []


@pytest.mark.slow
def test_the_foundations_bundle_judges_every_sample_as_the_course_does(foundations):
    root = foundations[1].root
    for top in ("reference", "fixtures/submissions"):
        shutil.copytree(Course().root / top / "foundations", root / top / "foundations")
    grader = Grader(Options(course=root))
    report = verify(grader, list(grader.course.exercises.values()), 0, lambda *_: None)
    assert "\n".join(fault for found in report.values() for fault in found.faults) == ""
