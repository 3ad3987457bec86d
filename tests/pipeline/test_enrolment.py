"""The output folder is a class's record. Grading is replaced by writing a result."""

import shutil
from pathlib import Path

import pytest

import lessongrader
from lessongrader import UsageError
from lessongrader.export import summary
from lessongrader.export.uploads import export
from lessongrader.pipeline import enrolment, folder
from lessongrader.pipeline.grading import Grader
from lessongrader.pipeline.publisher import Publisher
from lessongrader.pipeline.roll import read_roll
from lessongrader.result.model import Code

BOOK = "Student,ID,SIS Login ID,Section,Duel (1)\nPoints Possible,,,,8\nA,1,ann,A,{}\n"


@pytest.fixture
def batch(stored, tmp_path, monkeypatch):
    """Each file's text is its written answer and its code. The text `stop` is a Ctrl+C."""

    def run(self, jobs, progress=None):
        for job in jobs:
            text = Path(job.hand_in.entries[0].location.decode()).read_text()
            if text == "stop":
                raise KeyboardInterrupt
            result = stored.built(job.hand_in.id, text, code=Code(digest=text, lines=1))
            folder.write_result(job.out, result)
            yield

    def call(files, assignment="duel", **options):
        shutil.rmtree(tmp_path / "in", ignore_errors=True)
        for name, text in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_text(text)
        told = []
        lessongrader.batch(tmp_path / "in", assignment, stored.out, notify=told.append, **options)
        stored.students = {each.id: each for each in read_roll(stored.out).students}
        return "\n".join(told)

    monkeypatch.setattr(Grader, "run", run)
    return call


def totals(stored):
    Publisher(stored.out).publish()
    return {id: row["total"] for id, row in stored.grades().items()}


def test_a_late_student_joins_the_class(stored, batch, tmp_path):
    assert batch({"ann.py": "a", "bo.py": "b"}) == ""
    stored.mark("ann", 2)
    stored.mark("bo", 1)
    told = batch({"bo.py": "changed", "cy.py": "c"})
    assert totals(stored) == {"ann": "6", "bo": "", "cy": ""}
    assert "Added to the class (1): cy." in told
    assert "kept as they were (1): ann." in told
    (tmp_path / "di.py").write_text("d")
    assert len(lessongrader.batch(tmp_path / "di.py", "duel", stored.out)) == 4
    with pytest.raises(UsageError, match="Add a student with `batch`"):
        lessongrader.grade(tmp_path / "di.py", "duel", stored.out)


def test_a_newcomer_never_takes_the_place_of_a_namesake(stored, batch):
    batch({"Ann.py": "first", "ann.py": "second"})
    stored.mark("Ann", 2)
    batch({"ann.py": "again", "ANN.py": "third"})
    answers = {id: stored.result(id).prose[0].text for id in stored.students}
    assert answers == {"Ann": "first", "ann-2": "again", "ANN-3": "third"}
    assert totals(stored)["Ann"] == "6"


def test_a_file_named_after_a_students_id_replaces_their_upload(stored, batch):
    batch({"ann_1_100_a.py": "broken"})
    batch({"ann_1.py": "mended"})
    assert [(s.key, s.feedback_prefix) for s in stored.students.values()] == [
        ("canvas:1", "ann_1_100_")
    ]
    assert stored.result("ann_1").prose[0].text == "mended"


@pytest.mark.parametrize(
    ("hidden", "named", "before", "after"),
    [
        ("anon_x7Yz9_505_a.py", "ann_11_505_a.py", "anon_x7Yz9", "ann_11"),
        (*(f"{n}_7_assignsubmission_file/a.py" for n in ("Anon", "Ann")), "Anon_7", "Ann_7"),
    ],
)
def test_marks_follow_when_anonymity_ends(stored, batch, hidden, named, before, after):
    batch({hidden: "a"})
    stored.mark(before, 2)
    assert batch({named: "a"}) == ""
    assert totals(stored) == {after: "6"}
    assert [each.name for each in (stored.out / "students").iterdir()] == [after]


def test_a_dropped_student_leaves_and_gets_their_marks_back(stored, batch):
    batch({"ann.py": "a", "bo.py": "b"})
    stored.mark("ann", 2)
    with pytest.raises(UsageError, match=r"no student anne\. Did you mean ann"):
        enrolment.drop(stored.out, ["bo", "anne"])
    assert enrolment.drop(stored.out, ["ANN"]) == ["ann"]
    assert list(stored.grades()) == ["bo"]
    assert not (stored.out / "students/ann").exists()
    batch({"ann.py": "a"})
    assert totals(stored) == {"ann": "6", "bo": ""}


@pytest.mark.parametrize("replace", [False, True])
def test_after_a_rename_the_marks_are_offered_and_moved(stored, batch, replace):
    batch({"ann.py": "a", "bo.py": "b"})
    stored.mark("ann", 2)
    advice = f"lessongrader move {stored.out} ann ann-lee"
    assert advice in batch({"ann-lee.py": "a", "bo.py": "b"}, replace=replace)
    assert (advice in "\n".join(summary.lines(export(stored.out)))) == replace
    enrolment.move(stored.out, "ann", "ann-lee")
    assert totals(stored) == {"ann-lee": "6", "bo": ""}
    assert not export(stored.out).notices


def test_a_move_never_replaces_a_mark(stored, batch):
    batch({"ann.py": "a", "bo.py": "b"})
    stored.mark("ann", 2)
    stored.mark("bo", 1)
    with pytest.raises(UsageError, match="Both ann and bo have a mark for duel"):
        enrolment.move(stored.out, "ann", "bo")
    assert totals(stored) == {"ann": "6", "bo": "5"}


def test_another_assignment_is_not_mixed_into_the_class(batch):
    batch({"ann.py": "a"})
    with pytest.raises(UsageError, match="a class graded on duel"):
        batch({"bo.py": "b"}, "neuron")


def test_a_stopped_regrade_exports_no_mix_of_old_and_new_grades(stored, batch):
    batch({"ann.py": "a", "bo.py": "b"})
    with pytest.raises(KeyboardInterrupt):
        batch({"ann.py": "changed", "bo.py": "stop"})
    with pytest.raises(UsageError, match="did not finish"):
        export(stored.out)


def test_nothing_is_exported_until_a_stopped_batch_is_finished(stored, batch):
    with pytest.raises(KeyboardInterrupt):
        batch({"ann.py": "a", "bo.py": "stop"})
    with pytest.raises(UsageError, match="did not finish"):
        export(stored.out)
    batch({"ann.py": "a", "bo.py": "b"})
    stored.mark("ann", 2)
    with pytest.raises(KeyboardInterrupt):
        batch({"ann.py": "a", "bo.py": "stop", "new.py": "n"})
    assert totals(stored) == {"ann": "", "bo": ""}
    assert stored.grades()["ann"]["attention"] == "unfinished"
    batch({"ann.py": "a", "cy.py": "c"})
    with pytest.raises(UsageError, match=r"again on .*in\. Not finished: bo, new\."):
        export(stored.out)
    assert not (stored.out / "export").exists()
    enrolment.drop(stored.out, ["new"])
    batch({"bo.py": "b"})
    assert [row.total for row in export(stored.out).rows] == [6, None, None]


@pytest.mark.parametrize(
    "name", ["grades.csv", "index.html", "class.json", "students", "students/ann/report.html"]
)
def test_a_batch_leaves_the_instructors_own_file_alone(stored, batch, name):
    (stored.out / name).parent.mkdir(parents=True)
    (stored.out / name).write_text("mine")
    with pytest.raises(UsageError, match="left alone"):
        batch({"ann.py": "a"})
    assert [each.read_text() for each in stored.out.rglob("*") if each.is_file()] == ["mine"]


@pytest.mark.parametrize("name", ["result.json", "report.html"])
def test_grade_leaves_the_students_own_file_alone(tmp_path, name):
    (tmp_path / "a.py").write_text("a = 1")
    (tmp_path / name).write_text('{"accuracy": 0.9}')
    with pytest.raises(UsageError, match="left alone"):
        lessongrader.grade(tmp_path / "a.py", "neuron", tmp_path)
    assert (tmp_path / name).read_text() == '{"accuracy": 0.9}'


def test_what_grade_wrote_may_be_written_again(stored, tmp_path):
    folder.write_result(tmp_path, stored.built("ann"))
    folder.require_free(tmp_path)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(UsageError, match=r"report\.html"):
        folder.require_free(tmp_path)


@pytest.mark.parametrize("name", ["grades.csv", "export/gradebook.csv", "export/feedback.zip"])
def test_export_leaves_an_edited_file_alone(stored, batch, tmp_path, name):
    batch({"ann.py": "a"})
    (tmp_path / "book.csv").write_text(BOOK.format(""))
    for points in (1, 2):
        stored.mark("ann", points)
        export(stored.out, tmp_path / "book.csv")
    assert (stored.out / "export/gradebook.csv").read_text() == BOOK.format("6.00")
    edited = b"mine" if name.endswith("zip") else (stored.out / name).read_bytes() + b"by hand"
    (stored.out / name).write_bytes(edited)
    with pytest.raises(UsageError, match="left alone"):
        export(stored.out, tmp_path / "book.csv")
    assert (stored.out / name).read_bytes() == edited


def test_export_does_not_write_over_the_gradebook_that_it_was_given(stored, batch):
    batch({"ann.py": "a"})
    stored.mark("ann", 2)
    export(stored.out)
    book = stored.out / "export/gradebook.csv"
    book.write_text(BOOK.format(""))
    with pytest.raises(UsageError, match="left alone"):
        export(stored.out, book)
    assert book.read_text() == BOOK.format("")
