import csv
import io

import pytest

from lessongrader.pipeline.publisher import Publisher
from lessongrader.report import tally
from lessongrader.report.classroom import render_index
from lessongrader.report.grades_csv import render_csv
from lessongrader.report.text import plain
from lessongrader.result.attention import Attention
from lessongrader.result.model import FirstFix, Problem, Status
from lessongrader.result.reasons import Cause
from lessongrader.result.row import Row


def sheet(rows):
    return list(csv.reader(io.StringIO(render_csv(rows))))


def test_a_row_is_small_and_survives_json(result):
    row = Row.of(
        result.model_copy(update={"errors": (Problem(kind="limit", message="x" * 10**6),)})
    )
    assert len(row.model_dump_json()) < 2500
    assert Row.model_validate_json(row.model_dump_json()) == row


@pytest.mark.parametrize(
    ("kind", "message", "second", "reasons"),
    [
        ("limit", "Too slow.", "failed", "hit-a-limit"),
        ("limit", "Too slow.", "passed", ""),
        ("limit", "There was too much output. That costs no marks.", "failed", ""),
        ("crash", "Python exited.", "failed", "crashed"),
        ("evidence", "Written to.", "passed", "damaged-evidence"),
        ("grader", "A bug.", "passed", "grader-error"),
        ("exception", "NameError", "failed", "error-cost-points"),
        ("exception", "NameError", "passed", ""),
    ],
)
def test_a_result_with_no_list_of_reasons_shows_those_that_cost_points(
    stored, kind, message, second, reasons
):
    checks = stored.built("a").checks[: 1 if second == "passed" else 2]
    stored.add("a", checks=checks, errors=[Problem(kind=kind, message=message)])
    Publisher(stored.out).publish()
    assert stored.grades()["a"]["attention"] == " ".join(stored.result("a").attention) == reasons


def test_the_judges_reasons_stay_and_a_decided_check_needs_no_more_attention(stored):
    errors = [Problem(kind="exception", message="In an unrelated cell.")]
    stored.add("a", second="undecided", attention=["above-band"], errors=errors)
    assert stored.result("a").attention == ("above-band", "undecided")
    stored.mark("a", 2, "duel/b", "Fine.")
    Publisher(stored.out).publish()
    assert stored.result("a").attention == ("above-band",)


def test_the_cause_is_the_error_that_cost_the_points(stored):
    errors = [Problem(kind="exception", message=f"Error{n}", cell=n) for n in (1, 2)]
    fix = FirstFix(title="", message="", fix="", points=2, cell=2)
    [cause] = Row.of(stored.built("a", errors=errors, first_fix=fix)).causes
    assert cause.detail == "Error2"


def test_students_are_grouped_by_what_their_errors_share(stored):
    messages = {
        "a": "FileNotFoundError: [Errno 2] No such file: '/home/a/churn.csv'",
        "b": "ModuleNotFoundError: No module named 'jax'",
        "c": "FileNotFoundError: [Errno 2] No such file: 'C:\\\\c\\\\data.csv'",
        "d": "ModuleNotFoundError: No module named 'shap'",
    }
    rows = [
        Row.of(stored.built(id, errors=[Problem(kind="exception", message=message)]))
        for id, message in messages.items()
    ]
    [groups] = tally.needing_attention(rows).values()
    assert [[row.student for row, _ in each.members] for each in groups] == [
        ["a", "c"],
        ["b"],
        ["d"],
    ]


def test_the_ungraded_do_not_drag_the_statistics_down(rows):
    assert tally.scores(rows) == (2, 7, 7, 10)
    assert tally.distribution(rows).counts["students"] == (0, 0, 0, 0, 1, 0, 0, 0, 0, 1)


def test_a_pass_rate_leaves_out_the_undecided(rows):
    rates = tally.pass_rates(rows)["model-sizes"]
    assert [(rate.passed, rate.judged) for rate in rates] == [(2, 2), (1, 1), (1, 2)]


def test_mistakes_are_counted_by_student(rows):
    counts = [(mistake.id, students) for mistake, students in tally.commonest_mistakes(rows)]
    assert counts == [("overtrained", 2), ("unscaled-input", 1)]


def test_the_page_says_who_needs_attention_and_why(rows, parse):
    attention = parse(render_index(rows)).text.split("Who needs attention")[1].split("What to")[0]
    for part in (
        "Ungradable (1)",
        "student-02 The file is a PDF.",
        "Unverified (1)",
        "Undecided (1)",
    ):
        assert part in attention
    assert "student-03" not in attention


def test_every_reason_has_its_explanation(rows, parse):
    row = rows[0].model_copy(update={"causes": tuple(map(Cause, Attention))})
    assert parse(render_index([row])).tags().count("details") == len(Attention)


def test_a_class_with_no_grades_has_a_page(rows, parse):
    assert "None graded" in parse(render_index([])).text
    assert "None graded" in parse(render_index(rows[1:2])).text


def test_hostile_text_is_inert_on_the_class_page(hostile, parse):
    html = render_index([Row.of(hostile)])
    page = parse(html)
    assert (page.tags().count("script"), page.tags().count("img")) == (1, 0)
    assert {link.count("/") for link in page.values("href")} == {0, 2}
    assert html == plain(html)


def test_the_gradebook_leaves_missing_scores_empty(rows):
    assert render_csv(rows).splitlines() == [
        "student,status,score,max_score,pending_points,undecided_points,fashion-mnist,model-sizes,"
        "written_points,override_points,total,max_total,name,note,attention",
        'student-01,graded,4,10,6,2,2,2,0,0,,16,,"unverified, undecided",unverified undecided',
        "student-02,ungradable,,10,0,0,,,0,0,,,,ungradable: The file is a PDF.,ungradable",
        "student-03,graded,10,10,6,0,5,5,0,0,,16,,,",
    ]


def test_a_grader_error_gives_no_exercise_a_score(result):
    broken = result.model_copy(update={"status": Status.GRADER_ERROR, "score": None})
    assert sheet([Row.of(broken)])[1][6:8] == ["", ""]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(1)", "'@SUM(1)"),
        ("\t\x00 =1", "'=1"),
        ("a;=1", "a;'=1"),
        ('a,"b"\r\n\x1b[31mc', 'a,"b" c'),
        ("学生-01", "学生-01"),
    ],
)
def test_text_in_the_gradebook_stays_text(rows, name, cell):
    (_, line) = sheet([rows[2].model_copy(update={"student": name, "problem": name})])
    assert (line[0], line[-2]) == (cell, cell)
