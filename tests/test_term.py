"""A term's events in order, through the command line and the review, with real grading."""

import csv
import re
import shlex
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from typer.testing import CliRunner

from lessongrader.cli.commands import app
from lessongrader.review.routes import create
from lessongrader.review.state import Review, handle_of
from lessongrader.review.team import Marker

# The function is worth 4 points, the two outputs 2, and the written answer 2.
FUNCTION = """\
import numpy as np

def neuron(inputs, weights, bias):
    return 1 / (1 + np.exp(-(np.dot(inputs, weights) + bias)))
"""
OUTPUTS = """
for day in ([1, 0, 1], [1, 1, 1]):
    print(f"{neuron(day, [0.5, 0.3, 0.8], -0.2):.4f}")
"""
ANSWER = (
    "\n# The friend matters most, as that weight is the largest. The bias favours staying in.\n"
)
RIGHT, PARTLY = FUNCTION + OUTPUTS + ANSWER, FUNCTION + ANSWER
BOOK = (
    "Username,Last Name,First Name,Neuron Points Grade <Numeric MaxPoints:80>,"
    "End-of-Line Indicator\n"
) + "".join(f"#u{n},{n},Learner,{{}},#\n" for n in range(1, 7))


def run(command):
    done = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def grade(*attempts):
    with ZipFile("download.zip", "w") as archive:
        archive.writestr("index.html", "<p>")
        for n, time, source in attempts:
            archive.writestr(f"{n}-77 - Learner {n} - Oct {time}/neuron.py", source)
    return run("batch download.zip --assignment neuron --out graded")


def mark(points):
    with closing(Review(Path("graded"))) as review:
        client = create(review, [Marker("marker", token="t")]).test_client()
        for n, given in points.items():
            address = f"/t/questions/neuron/{handle_of(f'brightspace:{n}')}"
            form = dict(re.findall(r'"(basis|version)" value="(\w*)', client.get(address).text))
            assert client.post(address, data=form | {"points": given}).status_code == 303


def totals():
    with Path("graded/grades.csv").open(encoding="utf-8") as file:
        return [row["total"] for row in csv.DictReader(file)]


def test_every_grade_is_right_after_each_event(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    download = [
        (1, "5, 2026 1159 PM", RIGHT),
        (2, "4, 2026 900 AM", "print(1)"),
        (2, "5, 2026 900 AM", PARTLY),
        (3, "6, 2026 1201 AM", RIGHT),
        (4, "5, 2026 100 PM", PARTLY),
    ]
    grade(*download)
    assert totals() == ["", "", "", ""]

    mark({1: "2", 2: "1.5", 3: "2", 4: "1"})
    assert totals() == ["8", "5.5", "8", "5"]

    run("deadline graded --due 2026-10-05 --per-day 10% --at-most 50%")
    assert totals() == ["8", "5.5", "7.2", "5"]

    late = (5, "8, 2026 1000 AM", RIGHT)
    assert "Added to the class (1): Learner 5_5" in grade(late)
    mark({5: "2"})
    assert totals() == ["8", "5.5", "7.2", "5", "5.6"]

    run("extend graded 'Learner 5' --until 2026-10-07")
    run("adjust graded 'Learner 2' --points 0.5 --reason 'Found a misprint.'")
    assert totals() == ["8", "6", "7.2", "5", "7.2"]

    again = (4, "7, 2026 900 AM", RIGHT.replace("favours staying in", "raises the threshold"))
    grade(*download, late, again)
    assert totals() == ["8", "6", "7.2", "", "7.2"]
    mark({4: "2"})
    assert totals() == ["8", "6", "7.2", "6.4", "7.2"]

    Path("book.csv").write_text(BOOK.format(*[""] * 6))
    told = run("export graded --gradebook book.csv")
    filled = Path("graded/export/gradebook.csv").read_text()
    assert filled == BOOK.format("80.00", "60.00", "72.00", "64.00", "72.00", "")
    assert "matched to no hand-in (1):\n- Learner 6" in told
    with ZipFile("graded/export/feedback.zip") as archive:
        reports = {name: archive.read(name).decode() for name in sorted(archive.namelist())}
    assert list(reports)[3] == "4-77 - Learner 4 - Oct 7, 2026 900 AM/feedback.html"
    for report, total in zip(reports.values(), totals(), strict=True):
        assert f"<b>{total}</b> / 8" in report
        assert ("taken off for lateness" in report) == ("." in total)
        assert ("Found a misprint." in report) == (total == "6")
