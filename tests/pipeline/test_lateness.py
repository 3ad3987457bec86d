"""Each student has 6 of 8 points before lateness and adjustments."""

import shlex
from datetime import datetime

import pytest
from typer.testing import CliRunner

from lessongrader import UsageError
from lessongrader.cli.commands import app
from lessongrader.result.model import ShownCell

DUE = "deadline --due 2026-10-05"
WORKSHEETS = [
    "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),"
    'Last modified (grade)\nParticipant 7,a,-,{},8,"Tuesday, 6 October 2026, 9:00 AM",-\n',
    "ID;Name;Status;Bewertung;Bestwertung;Änderbar;Zuletzt geändert (Abgabe);Zuletzt geändert\n"
    "Teilnehmer/in7;a;-;{};8;Ja;Dienstag, 6. Oktober 2026, 09:00;Freitag, 9. Oktober 2026, 09:00\n",
]


@pytest.fixture
def run(stored, tmp_path, monkeypatch):
    def invoke(line):
        command, *rest = shlex.split(line)
        done = CliRunner().invoke(app, [command, str(stored.out), *rest], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    monkeypatch.chdir(tmp_path)
    return invoke


def add(stored, id="a", at=None, **fields):
    stored.add(id, at=at and datetime.fromisoformat(at), **fields)
    stored.mark(id, 2)


def outcome(stored, id="a"):
    return stored.grades()[id]["total"], stored.grades()[id]["attention"]


@pytest.mark.parametrize(
    ("at", "policy", "expected"),
    [
        ("2026-10-09 10:00", "", ("6", "late")),
        ("2026-10-05 23:59", "--per-day 10%", ("6", "")),
        ("2026-10-06 00:00", "--per-day 10%", ("5.2", "late")),
        ("2026-10-06 23:59", "--per-day 10%", ("5.2", "late")),
        ("2026-10-07 00:00", "--per-day 0,5 --once 1", ("4", "late")),
        ("2026-10-06 00:14", "--per-day 1 --grace 15", ("6", "")),
        ("2026-10-06 00:15", "--per-day 1 --grace 15", ("5", "late")),
        ("2026-10-20 10:00", "--per-day 1 --at-most 50%", ("2", "late")),
        ("2026-10-20 10:00", "--per-day 1", ("0", "late")),
        (None, "--per-day 1", ("6", "time-unknown")),
        (None, "", ("6", "")),
    ],
)
def test_the_policy_decides_what_is_taken_off(stored, run, at, policy, expected):
    add(stored, at=at)
    run(f"{DUE} {policy}")
    assert outcome(stored) == expected
    assert stored.result("a").score == 4


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("--once 25%", ("4", "late")),
        ("--per-day 1", ("5", "late time-unknown")),
        ("--per-day 1 --once 2", ("3", "late time-unknown")),
        ("--per-day 1 --at-most 1", ("5", "late")),
        ("--once 1 --grace 5", ("6", "late time-unknown")),
    ],
)
def test_canvas_says_only_whether_work_is_late(stored, run, policy, expected):
    add(stored, site="canvas", late=True)
    add(stored, "b", site="canvas")
    run(f"{DUE} {policy}")
    assert (outcome(stored), outcome(stored, "b")) == (expected, ("6", ""))


def test_the_report_says_what_was_taken_off_and_why(stored, run):
    add(stored, at="2026-10-07 10:00")
    assert "- a: 2 days late, 1.6 points off" in run(f"{DUE} --per-day 10%")
    run("adjust a --points 0.5 --reason 'Found a <b>misprint</b>.'")
    for words in (
        "<b>4.9</b> / 8",
        "1.6 points taken off for lateness",
        "7 Oct 2026 at 10:00, and it was due on 5 Oct 2026 at 23:59: 2 days late",
        "10% of full marks for each day",
        "0.5 points added by your instructor",
        "Found a &lt;b&gt;misprint",
    ):
        assert words in stored.report("a")
    row = stored.grades()["a"]
    assert (row["late_points"], row["adjustment_points"]) == ("-1.6", "0.5")


def test_each_decision_holds_through_a_regrade_and_can_be_taken_back(stored, run):
    add(stored, at="2026-10-08 10:00")
    add(stored, "b", at="2026-10-08 10:00")
    for command, totals in (
        (f"{DUE} --per-day 1", ["3", "3"]),
        ("extend a --until 2026-10-07", ["5", "3"]),
        ("deadline --due 2026-10-06", ["5", "4"]),
        ("extend b --waive", ["5", "6"]),
        ("adjust a b --points 9 --reason Bonus.", ["8", "8"]),
        ("adjust a --points -1.5 --reason Shared.", ["3.5", "8"]),
        ("adjust a b --remove", ["5", "6"]),
        ("extend a b --remove", ["4", "4"]),
        ("deadline --remove", ["6", "6"]),
    ):
        stored.grade("a")
        run(command)
        assert [row["total"] for row in stored.grades().values()] == totals, command
    assert "taken off" not in stored.report("a")


def test_decisions_move_with_a_renamed_student(stored, run):
    add(stored)
    stored.add("b")
    run("adjust a --points -1 --reason Shared.")
    run("move a b")
    assert outcome(stored, "b") == ("5", "")


@pytest.mark.parametrize("worksheet", WORKSHEETS)
@pytest.mark.parametrize("command", ["deadline --times", "export --gradebook"])
def test_moodles_times_come_from_the_worksheet(stored, run, tmp_path, worksheet, command):
    add(stored, site="moodle", site_id="7")
    (tmp_path / "book.csv").write_text(worksheet.format(""), encoding="utf-8")
    run(f"{DUE} --per-day 1")
    run(f"{command} book.csv")
    assert outcome(stored) == ("5", "late")
    if "export" in command:
        assert "5" in (stored.out / "export/gradebook.csv").read_text(encoding="utf-8")


def test_a_given_time_does_not_pass_to_work_that_came_later(stored, run, tmp_path):
    add(stored)
    (tmp_path / "times.csv").write_text("\ufeffLab 1\n\nTime;Student\n5.10.2026 12:00;A\n;\n")
    run(f"{DUE} --per-day 1 --times times.csv")
    assert outcome(stored) == ("6", "")
    stored.grade("a", cells=[ShownCell(number=1, kind="code", source="new = 1")])
    assert "Time of hand-in unknown" in run("deadline")


@pytest.mark.parametrize(
    ("command", "times", "cause"),
    [
        ("deadline --per-day 1", "", "no due date"),
        ("deadline --due 05/10/2026", "", "either way round"),
        (f"{DUE} --per-day -1", "", "A penalty is"),
        (f"{DUE} --once nan", "", "A penalty is"),
        (f"{DUE} --times t.csv", "student,time\nz,2026-10-05 10:00", "line 2: .*no student z"),
        (f"{DUE} --times t.csv", "student,time\na,2026-10-05", "line 2: .*no time of day"),
        (f"{DUE} --times t.csv", "a,b\n1,2", "columns student and time"),
        ("extend a z --waive", "", "no student z"),
        ("extend a", "", "Give one of"),
        ("adjust a --points 1", "", "--reason"),
        ("adjust a --points inf --reason x", "", "takes a number"),
    ],
)
def test_a_wrong_call_changes_nothing(stored, run, tmp_path, command, times, cause):
    add(stored)
    (tmp_path / "t.csv").write_text(times)
    with pytest.raises(UsageError, match=cause):
        run(command)
    assert not (stored.out / "decisions.json").exists()


def test_an_extension_is_confirmed_with_the_time_that_was_understood(stored, run):
    add(stored)
    assert run("extend a --until 7.10.2026") == "Due on 7 Oct 2026 at 23:59:\na: 6 / 8\n"
