"""From a course site's download to the files that go back, with real grading."""

import csv
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import ZipFile

import pytest

from lessongrader.review.routes import create
from lessongrader.review.state import Review
from lessongrader.review.team import Marker

GUIDE = (Path(__file__).parents[1] / "docs" / "instructors.md").read_text(encoding="utf-8")
BATCH, REVIEW, EXPORT = re.search(r"```sh\n(.*?)```", GUIDE, re.DOTALL)[1].splitlines()

# It earns 1 of the 10 automatic points, for the booster. The written answer is worth 3.
CODE = """\
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
table = pd.read_csv("churn.csv")
x = table.drop(columns="churn")
y = table["churn"]
model = HistGradientBoostingClassifier(max_iter=2)
model.fit(x[:800], y[:800])
plt.imshow(np.random.rand(300, 300))  # a large PNG
plt.show()
"""
FIRST = CODE + "# Boosting, because it trains in a fraction of the time.\n"
SECOND = CODE + "# The network, because it is the more modern of the two.\n"
CANVAS = {
    "learnerone_101_9001_Duel.PY": FIRST,
    "学生_LATE_102_9002_duel-1.py": SECOND,
    "learnerone_103_9003_duel.pdf": "%PDF",
}
CANVAS_BOOK = (
    "Student,ID,Section,Duel (7)\nPoints Possible,,,26.00\n"
    '"Learner, One",101,A,{}\n学生,102,A,{}\n"Learner, One",103,A,\n'
)
MOODLE = {
    "Learner One_101_assignsubmission_file/duel.py": FIRST,
    "学生_102_assignsubmission_file/work/duel.py": SECOND,
    "Learner One_103_assignsubmission_file/duel.pdf": "%PDF",
}
MOODLE_BOOK = (
    "\ufeffIdentifier,Full name,Grade,Maximum Grade,Last modified (grade)\n"
    "Participant 101,Learner One,{},26.00,-\nParticipant 102,学生,{},26.00,-\n"
    "Participant 103,Learner One,,26.00,-\n"
)
BLACKBOARD = {
    "Duel_u101_attempt_2026-10-01-10-00-00_duel.py": FIRST,
    "Duel_u102_attempt_2026-10-01-10-00-00_duel.py": SECOND,
    "Duel_u103_attempt_2026-10-01-10-00-00_duel.pdf": "%PDF",
}


@pytest.fixture(autouse=True)
def new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arguments(command):
    return [sys.executable, "-m", *shlex.split(command)]


def run(command):
    done = subprocess.run(arguments(command), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def download(files, book=""):
    with ZipFile("submissions.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    Path("gradebook.csv").write_text(book.format("", ""), encoding="utf-8")


def read(path):
    return Path("graded", path).read_text(encoding="utf-8")


def feedback():
    with ZipFile("graded/export/feedback.zip") as archive:
        names = sorted(archive.namelist(), key=lambda name: re.search(r"10\d", name)[0])
        return {name: archive.read(name).decode() for name in names}


@pytest.mark.parametrize(
    ("files", "book", "prefixes"),
    [
        (CANVAS, CANVAS_BOOK, [re.match(r".*900\d_", name)[0] for name in CANVAS]),
        (MOODLE, MOODLE_BOOK, [f"{name.partition('/')[0]}/" for name in MOODLE]),
        (BLACKBOARD, "", [name.partition("duel.")[0] for name in BLACKBOARD]),
    ],
    ids=["canvas", "moodle", "blackboard"],
)
def test_from_the_download_to_the_upload(files, book, prefixes):
    download(files, book)
    run(BATCH)
    with closing(Review(Path("graded"))) as review:
        client = create(review, [Marker("marker", token="token")]).test_client()
        for points in ("3", "0.5"):
            page = client.get("/token/questions/duel", follow_redirects=True)
            basis = re.search(r'name="basis" value="(\w+)"', page.text)[1]
            client.post(page.request.path, data={"basis": basis, "points": points, "comment": ""})
    told = run(EXPORT if book else "lessongrader export graded")

    assert re.search("Not graded.*\n.*103.*A PDF cannot be run", told)
    totals = {row["status"]: row["total"] for row in csv.DictReader(read("grades.csv").split("\n"))}
    assert totals == {"graded": "1.5", "ungradable": ""}
    if book:
        assert read("export/gradebook.csv") == book.format("8.00", "3.00")
    assert "Similar code (2)" in read("index.html")
    assert ("Late (1)" in read("index.html")) == (files is CANVAS)
    reports = feedback()
    assert list(reports) == [f"{prefix}feedback.html" for prefix in prefixes]
    first, second, third = reports.values()
    assert "<b>4</b> / 13" in first
    assert "<b>1.5</b> / 13" in second
    assert "Not graded" in third
    for foreign in ("more modern", "_102", "u102", "学生", "MercaFresh should use gradient"):
        assert foreign not in first


@contextmanager
def reviewing(browser, stop):
    with subprocess.Popen(arguments(REVIEW), stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:")
            with browser.new_context() as context:
                faults = []
                context.on("console", lambda message: faults.append(message.text))
                context.on("weberror", lambda error: faults.append(error.error))
                page = context.new_page()
                page.goto(address)
                yield page
                assert not faults
        finally:
            os.kill(server.pid, stop)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_marks_given_in_a_browser_survive_a_crash_and_a_regrade(browser):
    download(CANVAS, CANVAS_BOOK)
    run(BATCH)
    with reviewing(browser, signal.SIGKILL) as page:
        press(page, "1")
        assert "fraction of the time" in page.inner_text("#written")
        assert "gradient boosting" in page.inner_text("#model")
        assert page.evaluate("document.images[0].naturalWidth") > 100
        page.keyboard.type("2,5")
        page.keyboard.press("Tab")
        page.keyboard.type("Quote <b>your</b> F1.")
        press(page, "Control+Enter")
        assert page.inner_text("#who") == "学生_102"
        press(page, "h")
        assert "学生" not in page.content()
        page.keyboard.press("a")
        press(page, "Enter")
        assert "2 of 2 marked" in page.inner_text("#questions")
        page.click("text=Show names")
        page.click("#everyone >> text=learnerone_101")
        page.click("text=Both trainings are timed")
        page.locator("[name=points]:visible").fill("1")
        page.locator("[name=comment]:visible").fill("Timed with a magic.")
        press(page, "Enter")

    changed = {"学生_LATE_102_9002_duel-1.py": SECOND.replace("modern", "accurate")}
    download(CANVAS | changed, CANVAS_BOOK)
    run(BATCH)
    assert "Changed since marked (1)" in read("index.html")
    assert re.search("Not final.*\n- 学生_102", run(EXPORT))
    assert read("export/gradebook.csv") == CANVAS_BOOK.format("9.00", "")

    with reviewing(browser, signal.SIGTERM) as page:
        press(page, "1")
        assert "has changed since it was marked" in page.inner_text(".flag")
        assert page.input_value("[name=points]") == "2.5"
        page.keyboard.type("1")
        press(page, "Enter")
    assert "Changed since marked" not in read("index.html")
    run(EXPORT)
    assert read("export/gradebook.csv") == CANVAS_BOOK.format("9.00", "4.00")
    first, second, _ = feedback().values()
    assert "<b>4.5</b> / 13" in first
    assert "Timed with a magic." in first
    assert "Timed with a magic." not in second
    assert all("Quote &lt;b&gt;your&lt;/b&gt; F1." in report for report in (first, second))
