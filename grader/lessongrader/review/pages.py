"""The review's pages."""

from collections import Counter
from typing import NamedTuple

from flask import g, request, url_for

from lessongrader.pipeline.marks import version
from lessongrader.report.page import render_page
from lessongrader.report.prose import Renderer
from lessongrader.result import marking
from lessongrader.result.marking import State
from lessongrader.result.model import Mark, Outcome
from lessongrader.result.numbered import part_of
from lessongrader.review import history, reuse
from lessongrader.review.entry import Entry
from lessongrader.review.state import Member
from lessongrader.review.visit import Visit, Work
from lessongrader.review.word_diff import word_diff

_STYLES = ["student.css", "review/review.css"]


class Progress(NamedTuple):
    states: Counter[State]
    own_left: int | None  # None unless the work is split
    open_with: list[str]  # other markers


class Form(NamedTuple):
    """What the form of one mark needs."""

    entry: Entry
    target: marking.Target
    stored: Mark | None
    state: State  # of the stored mark
    version: str
    revisions: list[history.Revision]
    choices: list[float]  # of points


def overview(visit: Visit, **context: object) -> str:
    members = visit.members()
    return render(
        "overview",
        visit,
        progress={name: _progress(visit, name) for name in visit.questions},
        members=members,
        waiting=[(each, count) for each in members if (count := _checks_waiting(visit, each))],
        actions=history.latest_actions(visit),
        **context,
    )


def _progress(visit: Visit, name: str) -> Progress:
    states = Counter(each.state(visit.marks, name) for each in visit.members(name))
    own = sum(visit.is_open(m, name) for m in visit.share(name)) if visit.marker.split else None
    others = visit.review.reservations.of_others(visit.marker.name, name)
    return Progress(states, own, sorted(set(others.values())))


def _checks_waiting(visit: Visit, member: Member) -> int:
    """Undecided checks, and overrides that do not count."""
    own = visit.marks.students.get(member.key, {})
    return sum(
        check.id in member.targets and visit.is_open(member, check.id)
        for check in member.standing.row.checks
        if check.outcome is Outcome.UNDECIDED or check.id in own
    )


def answer(visit: Visit, work: Work, name: str, entry: Entry, seen: str = "") -> str:
    """`seen` is the answer as the marker saw it, if their mark was refused."""
    member, result, pool = work.member, visit.shown(work), visit.pool(name)
    exercise = next(each for each in result.exercises if name in each.answers)
    form = _form(visit, work, name, entry)
    whole = visit.marks.get(member.key, form.target.whole)
    text = marking.answer_text(result, name)
    if not seen and form.stored and form.state is State.CHANGED:
        seen = visit.shown_text(work, form.stored.answer)
    known = visit.review.roll.questions.get(exercise.name)
    holder = visit.review.reservations.reserve(visit.marker.name, name, member.handle)
    return render(
        "answer",
        visit,
        name=name,
        member=member,
        result=result,
        exercise=exercise,
        answer=exercise.answers[name],
        form=form,
        whole=whole and whole.model_copy(update={"comment": visit.shown_text(work, whole.comment)}),
        text=text,
        markdown=Renderer(result.cells),
        difference=word_diff(seen, text) if seen and seen.split() != text.split() else [],
        rubric=exercise.rubric_of(name),
        model_answer=part_of(known.model_answer, name) if known else "",
        comments=reuse.comments(visit, name),
        holder=holder if holder != visit.marker.name else "",
        place=next((n for n, each in enumerate(pool, 1) if each.handle == member.handle), None),
        students=len(pool),
        left=sum(visit.is_open(each, name) for each in pool),
    )


def checks(visit: Visit, work: Work, refused: dict[str, Entry]) -> str:
    forms = {
        each.id: _form(visit, work, each.id, refused.get(each.id) or Entry.of(visit, work, each.id))
        for each in work.result.checks
    }
    return render("checks", visit, member=work.member, result=visit.shown(work), overrides=forms)


def _form(visit: Visit, work: Work, name: str, entry: Entry) -> Form:
    target, stored = work.member.targets[name], visit.marks.get(work.member.key, name)
    most = target.max_points
    step = next((step for step in (0.5, 1, 2, 5) if most <= 10 * step), round(most / 10))
    choices = sorted({most, *(n * step for n in range(int(most / step) + 1))})
    revisions = history.revisions(visit, work, name)
    return Form(entry, target, stored, target.state_of(stored), version(stored), revisions, choices)


def trouble(message: str) -> str:
    """Also for a request that was not admitted, so it tells nothing of the class."""
    return render_page(
        "review/trouble.html",
        styles=_STYLES,
        message=message,
        home=url_for("review.overview") if "marker" in g else "",
        was_sent=request.method == "POST",
        comment=request.form.get("comment", "") if "marker" in g else "",
    )


def render(page: str, visit: Visit, **context: object) -> str:
    notice, visit.marker.notice = visit.marker.notice, None
    return render_page(
        f"review/{page}.html",
        styles=_STYLES,
        script="review/review.js",
        forms=True,
        visit=visit,
        notice=notice,
        url_for=url_for,
        here=request.path,
        **context,
    )
