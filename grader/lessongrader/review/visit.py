"""One marker's view of the review, for the length of a request."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

from flask import abort, current_app, g

from lessongrader.pipeline.marks import Edit, Marks
from lessongrader.pipeline.publisher import read_result
from lessongrader.result import marking
from lessongrader.result.model import Result
from lessongrader.review import anonymity
from lessongrader.review.state import Member, Review
from lessongrader.review.team import Marker, Notice


class Work(NamedTuple):
    """A student's result as it is on disk now, with their marks."""

    member: Member
    result: Result


class Visit:
    def __init__(self, review: Review, marker: Marker) -> None:
        self.review, self.marker = review, marker

    @classmethod
    def current(cls) -> Self:
        review: Review = current_app.extensions["review"]
        review.follow_regrade()
        return cls(review, g.marker)

    @cached_property
    def marks(self) -> Marks:
        return self.review.marks.read()

    @cached_property
    def questions(self) -> list[str]:
        return self.review.questions()

    def members(self, target: str | None = None) -> list[Member]:
        """Those who can be given this mark. The alphabet would give hidden names away."""
        found = [m for m in self.review.members.values() if target is None or m.takes(target)]
        return sorted(found, key=lambda each: each.handle) if self.marker.hide_names else found

    def share(self, question: str) -> list[Member]:
        if question not in self.questions:
            return []
        own = self.marker.share(question, self.questions, list(self.review.members))
        return [each for each in self.members(question) if each.handle in own]

    def pool(self, question: str) -> list[Member]:
        """A marker who opens a question of which they have no share has come to help."""
        return self.share(question) or self.members(question)

    def is_open(self, member: Member, target: str) -> bool:
        return member.state(self.marks, target) is not marking.State.MARKED

    def label(self, member: Member) -> str:
        if self.marker.hide_names:
            return f"Student {member.handle[:6]}"
        student = member.student
        return student.id if student.name in student.id else f"{student.name} ({student.id})"

    def open(self, handle: str) -> Work:
        member = self.review.members.get(handle) or abort(404, "That student is not in the class.")
        result = read_result(self.review.out, member.student)
        member.targets = marking.targets(result)
        return Work(member, marking.marked(result, self.marks.of(member.student), member.targets))

    def shown(self, work: Work) -> Result:
        if not self.marker.hide_names:
            return work.result
        return anonymity.anonymous(work.result, work.member.student, self.label(work.member))

    def shown_text(self, work: Work, text: str) -> str:
        if not self.marker.hide_names:
            return text
        pattern = anonymity.name_pattern(work.member.student, work.result)
        return pattern.sub(anonymity.HIDDEN, text)

    def store(self, edits: Sequence[Edit], confirmation: str) -> None:
        """One action, which the next page confirms and offers to undo."""
        self.marker.notice = Notice(confirmation, self.review.store(edits, self.marker.name))
        self.__dict__.pop("marks", None)
