"""Times the class page, review and export for a large class, made by copying one real result.

python tests/benchmarks/large_class.py GRADED SCRATCH [STUDENTS]

GRADED is a folder that `batch` wrote; its first student is copied. SCRATCH must be new.
"""

import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from lessongrader.export.uploads import export
from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import Edit, Marks
from lessongrader.pipeline.publisher import Publisher
from lessongrader.pipeline.roll import Student, read_roll, write_roll
from lessongrader.result import marking
from lessongrader.result.model import Code
from lessongrader.review.routes import create
from lessongrader.review.state import Review
from lessongrader.review.team import Marker


def cpu_seconds() -> float:
    """The browser's included."""
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    yield
    print(f"{label:<36}{time.perf_counter() - wall:7.3f} s {cpu_seconds() - cpu:7.3f} CPU-s")


def replicate(graded: Path, out: Path, size: int) -> None:
    """Every answer is marked, which makes the file of marks as large as it gets."""
    roll = read_roll(graded)
    result = folder.read_result(folder.of_student(graded, roll.students[0].id))
    marks = {
        name: target.mark(1, "Quote what you measured.", marking.answer_text(result, name))
        for name, target in marking.targets(result).items()
        if not marking.is_check(name) and not target.parts
    }
    result = marking.marked(result, marks)
    folder.write_result(out / "model", result)
    students = [
        Student(id=f"s{n}", name="", site="canvas", site_id=str(n), feedback_prefix="", late=False)
        for n in range(size)
    ]
    for student in students:
        own = shutil.copytree(out / "model", folder.of_student(out, student.id))
        copy = result.model_copy(update={"student": student.id, "code": Code(digest=student.id)})
        (own / folder.RESULT).write_text(copy.model_dump_json(), encoding="utf-8")
    write_roll(out, roll.model_copy(update={"students": tuple(students)}))
    edits = [Edit(student.key, *each) for student in students for each in marks.items()]
    everyone = Marks().edited(edits, "another", datetime.now(UTC))
    (out / folder.MARKS).write_text(everyone.model_dump_json())
    Publisher(out).publish()  # as `batch` does at its end
    rows = "".join(f"s{n},{n},A,\n" for n in range(size))
    (out / "book.csv").write_text(f"Student,ID,Section,Lab (1)\nPoints Possible,,,100\n{rows}")


def review(out: Path) -> None:
    with timed("review: start"):
        state = Review(out)
    with closing(state):
        client = create(state, [Marker("marker", token="t")]).test_client()
        name = state.questions()[0]
        with timed("review: overview"):
            client.get("/t/")
        with timed("review: an answer"):
            page = client.get(f"/t/questions/{name}", follow_redirects=True)
        with timed("review: a student's checks"):
            client.get(page.request.path.replace(f"questions/{name}", "checks"))
        form = dict(re.findall(r'"(basis|version)" value="(\w+)', page.text))
        with timed("review: store, and the next page"):
            client.post(page.request.path, data=form | {"points": "2"}, follow_redirects=True)
        with timed("review: update in the background"):
            state.publish()


def class_page(out: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((out / "model" / folder.REPORT).resolve().as_uri())
        time.sleep(5)  # the browser's own start is not the page's cost
        with timed("class page: open"):
            page.goto((out / folder.INDEX).resolve().as_uri())
        for label, action in {
            "sort": "roster.querySelectorAll('button')[1].click()",
            "search": "search.value = 's12'; search.dispatchEvent(new Event('input'))",
        }.items():
            with timed(f"class page: {label}"):
                page.evaluate(f"{action}; document.body.offsetHeight")


def main(graded: str, scratch: str, size: str = "1000") -> None:
    out = Path(scratch)
    out.mkdir()
    replicate(Path(graded), out, int(size))
    review(out)
    class_page(out)
    with timed("export"):
        exported = export(out, out / "book.csv")
    print(f"{exported.filled.grades} grades, {exported.feedback.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
