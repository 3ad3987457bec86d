"""What `new` and `copy` write passes `verify`, and `verify` says why a reference does not."""

import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from lessongrader import bundled
from lessongrader.authoring import scaffold
from lessongrader.course.catalog import Course
from lessongrader.errors import UsageError

COMPARISON = Path(__file__).parents[2] / "docs/other-graders.md"
KINDS = [kind for kind in bundled.kinds() if kind != "pytorch"]  # `make test-torch` verifies that


@pytest.fixture(scope="module")
def verified(tmp_path_factory, cli):
    """What `verify` says of each exercise of one course, which has every kind and more."""
    root = tmp_path_factory.mktemp("course")
    for kind in KINDS:
        scaffold.scaffold(root, "kinds", f"my-{kind}", kind)
    scaffold.copy(root, "concepts", "ideas", "kinds")

    scaffold.scaffold(root, "others", "broken", "function")
    reference = Course(root).exercises["broken"].reference
    reference.write_text(reference.read_text().replace("numpy as np", "numpy"))

    scaffold.scaffold(root, "others", "compared", "function")
    compared = Course(root).exercises["compared"]
    shutil.rmtree(compared.samples / "valid")
    files = {}
    for block in MarkdownIt().parse(COMPARISON.read_text()):
        if "title=" in block.info:
            name = shlex.split(block.info)[1].removeprefix("title=")
            files[name] = files.get(name, "") + block.content
    for name, text in files.items():
        (compared.folder / name).write_text(text)
    (compared.folder / "task.md").write_text("# ReLU\n\n**Question (1 point).** Why?")
    compared.reference.write_text("relu = lambda z: z * (z > 0)\nshare_active = 5 / 8\n")
    edits = '[wrong.both]\nreplace = [["0)", "1)"], ["8", "4"]]\nfails = ["relu", "share"]'
    (compared.samples / "edits.toml").write_text(edits)

    printed = cli("verify", "--course", root).stdout
    return {text.partition(":")[0]: text for text in printed.replace("\n ", " ").splitlines()}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_passes_verify_as_written(verified, kind):
    assert verified[f"my-{kind}"].endswith("submissions, ok")
    assert len((bundled.SCAFFOLD / kind / "checks.py").read_text().splitlines()) < 40


def test_a_copy_and_the_examples_for_users_of_other_graders_pass_verify(verified):
    assert verified["ideas"] == "ideas: 6 submissions, ok"
    assert verified["compared"] == "compared: 3 submissions, ok"


def test_verify_gives_the_error_that_makes_a_reference_fail_and_nothing_of_its_edits(verified):
    assert "reference gets 4 of 5" in verified["broken"]
    assert "line 19: NameError: name 'np' is not defined" in verified["broken"]
    assert "There is no variable z_scores" in verified["broken"]
    assert "wrong/" not in verified["broken"]


def test_a_kind_brings_its_data_and_never_replaces_the_authors(tmp_path, monkeypatch):
    templates = shutil.copytree(bundled.SCAFFOLD, tmp_path / "templates")
    own = shutil.copytree(templates / "function", templates / "table")
    spec = 'title = "T"\nfile = "t.csv"\nlabel = "y"\nclasses = ["a"]'
    (own / "course.toml").write_text(f'packages = ["tqdm"]\n[datasets.t]\n{spec}')
    (own / "make_data.py").write_text('open("t.csv", "w").write("x,y\\n1,a")')
    for module in (bundled, scaffold):
        monkeypatch.setattr(module, "SCAFFOLD", templates)
    root = tmp_path / "course"
    scaffold.scaffold(root, "week", "one", "table")
    course = Course(root)
    assert (course.datasets["t"].file.read_text(), course.packages) == ("x,y\n1,a", ("tqdm",))
    (root / "t.csv").write_text("mine")
    scaffold.scaffold(root, "week", "two", "table")
    scaffold.scaffold(root, "week", "three")
    assert ((root / "t.csv").read_text(), set(Course(root).datasets)) == ("mine", {"t", "mnist"})
    with pytest.raises(UsageError, match=r"no kind 'tabel'.*function.*table"):
        scaffold.scaffold(root, "week", "four", "tabel")


def test_a_misspelt_name_to_copy_gets_the_nearest_one_and_no_advice_on_the_course(tmp_path):
    with pytest.raises(UsageError, match=r"Did you mean neuron\?") as raised:
        scaffold.copy(tmp_path, "nueron", None, None)
    assert "--course" not in str(raised.value)
    with pytest.raises(UsageError, match="give --course"):
        Course().assignment("nueron")


def test_a_copy_has_its_side_files_shared_fixtures_and_data(tmp_path):
    scaffold.copy(tmp_path, "own-handwriting", "my-digits", None)
    scaffold.copy(tmp_path, "deep-learning", "churn-week", None)
    course, original = Course(tmp_path), Course().exercises["own-handwriting"]
    mine = course.exercises["my-digits"]
    assert mine.reference.read_text() == original.reference.read_text()
    assert len(list(mine.side_files.rglob("*"))) == len(list(original.side_files.rglob("*")))
    assert len(course.assignment("churn-week").exercises) == 3
    assert set(course.datasets) == {"mnist", "churn"}
    shared = {path.name for path in course.exercises["duel"].folder.parent.glob("*.*")}
    assert shared == {p.name for p in Course().exercises["duel"].folder.parent.glob("*.*")}
    with pytest.raises(UsageError, match="Use each name once"):
        scaffold.copy(tmp_path, "duel", None, None)
