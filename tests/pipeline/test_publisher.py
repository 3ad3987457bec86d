import re

import pytest

from lessongrader import UsageError, batch
from lessongrader.course.catalog import Course
from lessongrader.course.model_answer import model_answer
from lessongrader.intake.fingerprint import own_code
from lessongrader.intake.script import read_script
from lessongrader.pipeline import folder
from lessongrader.pipeline.publisher import Publisher
from lessongrader.result.model import Code


def published(stored, *columns):
    Publisher(stored.out).publish()
    return {id: tuple(row[column] for column in columns) for id, row in stored.grades().items()}


def test_marks_make_the_total_and_leave_the_automatic_score(stored):
    stored.add("a", second="undecided")
    columns = ("score", "pending_points", "undecided_points", "total", "note")
    assert published(stored, *columns) == {"a": ("4", "2", "2", "", "undecided")}
    stored.mark("a", 1.5, comment="Say why.")
    assert published(stored, *columns) == {"a": ("4", "0", "2", "", "undecided")}
    stored.mark("a", 2, "duel/b", "Done by hand.")
    stored.mark("a", 1, "duel/a", "Hard-coded.")
    assert published(stored, *columns) == {"a": ("4", "0", "0", "4.5", "")}
    assert [check.points for check in stored.result("a").checks] == [4, 0]
    for words in ("<b>4.5</b> / 8", "Say why.", "Done by hand.", "Hard-coded.", "1 fewer"):
        assert words in stored.report("a")


@pytest.mark.parametrize(
    ("change", "outdated"),
    [
        ({}, ()),
        ({"answer": "Trees\nwin. "}, ()),
        ({"answer": "Networks win."}, ("duel",)),
        ({"code": Code(digest="other")}, ("duel/b",)),
        ({"second": "blocked"}, ("duel/b",)),
    ],
)
def test_a_mark_counts_after_a_regrade_unless_its_subject_changed(stored, change, outdated):
    stored.add("a")
    stored.mark("a", 2, comment="On duel.")
    stored.mark("a", 2, "duel/b", "On duel/b.")
    stored.grade("a", **change)
    expected = ("", "changed since marked") if outdated else ("8", "")
    assert published(stored, "total", "note") == {"a": expected}
    assert stored.result("a").outdated_marks == outdated
    for target in ("duel", "duel/b"):
        assert (f"On {target}." in stored.report("a")) == (target not in outdated)


def test_marks_follow_the_sites_id_when_blind_marking_ends(stored):
    stored.add("Participant_7", "moodle", "7")
    stored.mark("Participant_7", 1)
    stored.students.clear()
    stored.add("Learner_7", "moodle", "7")
    assert published(stored, "total") == {"Learner_7": ("5",)}


def test_lateness_is_told_to_the_instructor_alone(stored):
    stored.add("a", late=True, name="=1+1")
    assert published(stored, "name", "note", "attention") == {"a": ("'=1+1", "late", "late")}
    assert stored.result("a").attention == ()


def test_the_class_page_counts_an_override_in_every_total(stored):
    stored.add("a")
    stored.mark("a", 2, "duel/b", "Done by hand.")
    assert published(stored, "score", "duel", "override_points") == {"a": ("4", "4", "2")}
    page = (stored.out / "index.html").read_text(encoding="utf-8")
    assert re.findall(r'data-value="(.*?)"', page) == ["6.0", "", "6.0"]
    assert "<b>6</b> / 6" in page
    assert "<b>6</b> / 6" in stored.report("a")
    assert re.findall(r"(\d+%) <span", page) == ["100%", "100%"]


def test_own_code_ignores_the_starter_comments_and_spacing_but_not_helpers():
    def of(source, **side_files):
        submission = read_script("a.py", source.encode())
        return own_code(submission.model_copy(update={"side_files": side_files}), "import given")

    assert of("import given\nx = f(1)  # mine\n") == of("\nx=f( 1 )")
    assert of("import given\nx = f(1)")[1] == 1
    assert of("x = f(1)") != of("x = f(2)")
    assert of("import h", **{"h.py": b"x = 1"}) != of("import h", **{"h.py": b"x = 2"})


@pytest.mark.parametrize(
    ("content", "cause"), [('{"schema": 1, "stud', "damaged"), ('{"schema": 2}', "upgrade")]
)
def test_unreadable_marks_are_never_written_over(stored, content, cause):
    stored.add("a")
    (stored.out / folder.MARKS).write_text(content)
    with pytest.raises(UsageError, match=cause):
        stored.mark("a", 1)
    assert (stored.out / folder.MARKS).read_text() == content


def test_the_model_answer_is_the_last_markdown_cell_without_its_heading():
    answer = model_answer(Course().exercises["duel"])
    assert answer.startswith("MercaFresh should use gradient boosting")
    assert "#" not in answer


def test_a_marked_class_is_not_replaced_by_another_assignment(stored, tmp_path):
    stored.add("ann")
    stored.mark("ann", 2)
    (tmp_path / "class").mkdir()
    (tmp_path / "class/ann.py").write_text("print(1)")
    with pytest.raises(UsageError, match="marks for duel"):
        batch(tmp_path / "class", "neuron", stored.out)
