"""The review's addresses, and what each does."""

import logging
from collections.abc import Sequence

from flask import Blueprint, Flask, Response, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue as Reply
from werkzeug.exceptions import HTTPException

from lessongrader.errors import LessongraderError
from lessongrader.pipeline.marks import ConflictError
from lessongrader.report import student
from lessongrader.result import marking
from lessongrader.review import entry, groups, guard, history, pages, reuse
from lessongrader.review.state import Review, handle_of
from lessongrader.review.team import Marker
from lessongrader.review.visit import Visit

_routes = Blueprint("review", __name__, url_prefix="/<token>")
_routes.register_blueprint(groups.routes)


def create(review: Review, markers: Sequence[Marker]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["review"] = review
    guard.protect(app, markers)
    app.register_blueprint(_routes)
    return app


@_routes.get("/")
def overview() -> Reply:
    visit = Visit.current()
    return pages.overview(visit, groups=groups.groups_of(visit))


@_routes.post("/names")
def set_names() -> Reply:
    g.marker.hide_names = request.form["names"] != "show"
    g.marker.notice = None  # it may hold a name
    return _back()


@_routes.get("/questions/<name>")
def move(name: str) -> Reply:
    """To the next unmarked answer that nobody else has open, or `to` the next or previous one."""
    visit, left, to = Visit.current(), request.args.get("after", ""), request.args.get("to")
    reservations, marker = visit.review.reservations, visit.marker.name
    pool = visit.pool(name)[:: -1 if to == "previous" else 1]
    start = next((i + 1 for i, each in enumerate(pool) if each.handle == left), 0)
    with visit.review.marks.lock:  # so that no mark is stored between the look and the choice
        reservations.release(marker, name, left)
        taken = reservations.of_others(marker, name)
        free = [each for each in (*pool[start:], *pool[:start]) if each.handle not in taken]
        chosen = next((each for each in free if to or visit.is_open(each, name)), None)
        if not (chosen or left) and free and not any(visit.is_open(each, name) for each in pool):
            chosen = free[0]  # to look through a question that is finished
        if chosen is None:
            return redirect(url_for(".overview"), 303)
        reservations.reserve(marker, name, chosen.handle)
    return redirect(url_for(".answer", name=name, handle=chosen.handle), 303)


@_routes.route("/questions/<name>/<handle>", methods=["GET", "POST"])
def answer(name: str, handle: str) -> Reply:
    visit = Visit.current()
    work = visit.open(handle)
    if marking.is_check(name) or not work.member.takes(name):
        abort(404, "The student's latest result has no such answer.")
    if request.method != "POST":
        return pages.answer(visit, work, name, entry.Entry.of(visit, work, name))
    if refused := entry.submit(visit, work, name, request.form, visit.review.title(name)):
        seen = request.form.get("answer", "")
        return pages.answer(visit, visit.open(handle), name, refused, seen), 422
    if "remove" in request.form:
        return redirect(request.path, 303)
    if notice := visit.marker.notice:
        visit.marker.notice = notice._replace(offer=reuse.offer(visit, work.member, name))
    return redirect(url_for(".move", name=name, after=handle), 303)


@_routes.post("/questions/<name>/<handle>/reservation")
def renew(name: str, handle: str) -> Reply:
    visit = Visit.current()
    visit.review.reservations.reserve(visit.marker.name, name, handle)
    return "", 204


@_routes.post("/questions/<name>/<handle>/alike")
def change_alike(name: str, handle: str) -> Reply:
    visit = Visit.current()
    reuse.accept(visit, visit.open(handle).member, name, request.form["seen"])
    return _back()


@_routes.post("/undo")
def undo() -> Reply:
    edits = history.undo(Visit.current(), request.form["at"])
    if len(edits) > 1:
        return _back()
    target, handle = edits[0].target, handle_of(edits[0].key)
    if marking.is_check(target):
        return redirect(url_for(".checks", handle=handle), 303)
    return redirect(url_for(".answer", name=target, handle=handle), 303)


@_routes.route("/checks/<handle>", methods=["GET", "POST"])
def checks(handle: str) -> Reply:
    visit = Visit.current()
    work = visit.open(handle)
    if request.method != "POST":
        return pages.checks(visit, work, {})
    check = next((each for each in work.result.checks if each.id == request.form["check"]), None)
    if check is None:
        abort(404, "The student's latest result has no such check.")
    if refused := entry.submit(visit, work, check.id, request.form, f"“{check.title}”"):
        return pages.checks(visit, visit.open(handle), {check.id: refused}), 422
    return redirect(request.path, 303)


@_routes.get("/reports/<handle>")
def report(handle: str) -> Reply:
    """The student's own report, which holds their code."""
    visit = Visit.current()
    return student.render(visit.shown(visit.open(handle)))


def _back() -> Reply:
    home, back = url_for(".overview"), request.form["back"]
    return redirect(back if back.startswith(home) else home, 303)


@_routes.after_request
def _leave_redirects_to_the_script(response: Response) -> Response:
    """The page's script sends the forms. Were it redirected, each next page would load twice."""
    if response.status_code == 303 and "X-Requested-With" in request.headers:
        response.status_code = 204
    return response


@_routes.app_errorhandler(HTTPException)
def _refuse(error: HTTPException) -> Reply:
    return pages.trouble(str(error.description)), error.code or 500


@_routes.app_errorhandler(ConflictError)
def _conflict(error: ConflictError) -> Reply:
    return pages.trouble(str(error)), 409


@_routes.app_errorhandler(LessongraderError)
@_routes.app_errorhandler(OSError)
def _fail(error: Exception) -> Reply:
    logging.getLogger(__name__).error("%s", error)
    withheld = "The folder could not be read or written. The terminal of `review` says why."
    return pages.trouble(withheld if g.marker.hide_names else str(error)), 500
