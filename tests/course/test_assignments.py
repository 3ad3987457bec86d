"""An assignment drawn from several lessons, one of whose exercises has starter cells."""

from zipfile import ZipFile

import nbformat
import pytest

from lessongrader.authoring import scaffold
from lessongrader.course.bundle import Bundle
from lessongrader.course.catalog import Course
from lessongrader.delivery import packing
from lessongrader.errors import UsageError
from lessongrader.intake.loading import read
from lessongrader.selfcheck import workspace
from lessongrader.selfcheck.guess import assignment_of

COMMENT = "Replace the three dots below with a call of your own function."


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    scaffold.scaffold(root, "tables", "scaling", "function")
    for name in ("neuron", "concepts"):
        scaffold.copy(root, name, None, None)
    with Course(root).file.open("a") as file:
        file.write('\n[assignments]\nmid-term = ["tables", "neuron"]\n')
    folder = Course(root).exercises["scaling"].folder
    for name, old, new in (
        ("starter.py", "z_scores", f"# {COMMENT}\nz_scores"),
        ("probes.py", '"Scaler"', '"parts.Scaler"'),
    ):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    return Course(root)


def test_the_starter_has_each_lessons_text_and_the_authors_cells(course, tmp_path):
    (starter,) = workspace.start("mid-term", tmp_path, False, course.root)
    cells = [(cell.cell_type, cell.source) for cell in nbformat.read(starter, 4).cells]
    for name in ("scaling", "neuron"):
        assert cells.count(("markdown", course.exercises[name].introduction.strip())) == 1
    at = cells.index(("markdown", course.exercises["scaling"].task.strip()))
    assert [(kind, text[:10]) for kind, text in cells[at + 1 : at + 4]] == [
        ("code", "import num"),
        ("markdown", "Four flats"),
        ("code", "flats = np"),
    ]
    assert assignment_of(read(starter.rename(tmp_path / "x.ipynb")), "", course) == "mid-term"


def test_its_bundle_grades_functions_classes_variables_and_modules(course, tmp_path, grade_class):
    packed = packing.pack(course, Bundle(assignment="mid-term"), tmp_path)
    ZipFile(next(packed.student.glob("*.whl"))).extractall(tmp_path / "wheel")
    right = "\n".join(each.reference.read_text() for each in course.assignments["mid-term"])
    files = {
        "right.py": right,
        "forgets.py": right.replace("return self\n", "\n"),
        "module/main.py": right.replace("class Scaler", "class Draft") + "\nif False: import parts",
        "module/parts.py": course.exercises["scaling"].reference.read_text(),
        "idle.ipynb": (packed.student / "mid_term.ipynb").read_text(),
    }
    results = grade_class(
        files, "mid-term", course=tmp_path / "wheel/lessongrader/_bundled", jobs=1
    )
    scores = {name: each.score for name, each in results.items()}
    assert scores == {"right": 11, "forgets": 9, "module": 11, "idle": 0}
    (lost,) = (check for check in results["forgets"].checks if not check.points)
    assert ", on fit(train) and then transform(test) with train=[[" in lost.message
    assert "def fit" in results["forgets"].cells[0].source.splitlines()[lost.line - 1]
    assert [each.answer.passages for each in results["idle"].exercises] == [(), ()]


@pytest.mark.parametrize(
    ("line", "message"),
    [('a = ["nueron"]', r"assignments\.a.*nueron"), ("a = []", "nothing"), ('x = ["x"]', "once")],
)
def test_a_faulty_assignment_is_named(tmp_path, line, message):
    (tmp_path / "exercises").mkdir()
    (tmp_path / "exercises/course.toml").write_text(f'[lessons]\nw = ["x"]\n[assignments]\n{line}')
    with pytest.raises(UsageError, match=message):
        Course(tmp_path)
