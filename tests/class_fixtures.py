"""An output folder as `batch` leaves it, made without running anything."""

import csv
from pathlib import Path

import pytest

from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import store_mark
from lessongrader.pipeline.roll import Question, Roll, Student, write_roll
from lessongrader.result import marking
from lessongrader.result.model import Answer, CheckResult, ExerciseResult, Prose, Result


class StoredClass:
    """Each student has 4 of 6 automatic points, and a written answer that is worth 2."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.students: dict[str, Student] = {}

    def add(self, id, site="plain", site_id=None, name=None, late=False, at=None, **result) -> None:
        self.students[id] = Student(
            id=id,
            name=name or id,
            site=site,
            site_id=site_id or id,
            feedback_prefix="",
            late=late,
            handed_in=at,
        )
        self.grade(id, **result)

    def built(self, id, answer="Trees win.", second="failed", parts=(), **fields) -> Result:
        common = {"exercise": "duel", "message": "Found."}
        checks = (
            CheckResult(id="duel/a", title="A", outcome="passed", points=4, max_points=4, **common),
            CheckResult(id="duel/b", title="B", outcome=second, points=0, max_points=2, **common),
        )
        passages = [Prose(text=answer, kind="markdown")]
        written = Answer(question="Who wins?", max_points=2, rubric=["Decides"], passages=passages)
        if parts:  # the answers to several questions, which share the 2 points
            written = _in_parts(written, parts)
        exercise = ExerciseResult(name="duel", title="Duel", score=4, max_score=6, answer=written)
        usual = {"status": "graded", "score": 4, "checks": checks, "exercises": [exercise]}
        return Result(
            student=id,
            assignment="duel",
            title="The duel",
            max_score=6,
            pending_points=2,
            **usual | fields,
        )

    def grade(self, id, **result) -> None:
        folder.write_result(folder.of_student(self.out, id), self.built(id, **result))
        question = Question(title="Duel", model_answer="The model's.")
        roll = Roll(
            assignment="duel",
            title="The duel",
            questions={"duel": question},
            students=self.students.values(),
        )
        write_roll(self.out, roll)

    def mark(self, id, points, target="duel", comment="") -> None:
        result = self.result(id)
        answer = marking.answer_text(result, target)
        mark = marking.targets(result)[target].mark(points, comment, answer)
        store_mark(self.out, self.students[id], target, mark)

    def result(self, id) -> Result:
        return folder.read_result(folder.of_student(self.out, id))

    def report(self, id) -> str:
        return (folder.of_student(self.out, id) / folder.REPORT).read_text(encoding="utf-8")

    def grades(self) -> dict[str, dict[str, str]]:
        with (self.out / folder.GRADES).open(encoding="utf-8") as file:
            return {row["student"]: row for row in csv.DictReader(file)}


def _in_parts(whole: Answer, texts) -> Answer:
    passages = [Prose(text=text, kind="markdown") for text in texts]
    common = {"question": "Why?", "max_points": whole.max_points / len(texts), "rubric": ()}
    parts = tuple(Answer(passages=[passage], **common) for passage in passages)
    rubric = tuple(f"{n}. Criterion {n}" for n, _ in enumerate(texts, 1))
    return whole.model_copy(update={"passages": tuple(passages), "parts": parts, "rubric": rubric})


@pytest.fixture
def stored(tmp_path) -> StoredClass:
    return StoredClass(tmp_path / "graded")
