"""The review's addresses, and what each does."""

from flask import Blueprint, Flask, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue as Reply

from lessongrader.errors import LessongraderError
from lessongrader.pipeline.marks import Marks, read_marks
from lessongrader.result.model import Result
from lessongrader.review import guard, pages
from lessongrader.review.desk import Desk, Seat
from lessongrader.review.entry import Entry

_routes = Blueprint("review", __name__, url_prefix="/<token>")


def create(desk: Desk, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["desk"] = desk
    guard.protect(app, token)
    app.register_blueprint(_routes)
    return app


def _desk() -> Desk:
    desk: Desk = current_app.extensions["desk"]
    desk.follow_regrade()
    return desk


def _open(handle: str) -> tuple[Desk, Marks, Seat, Result]:
    desk = _desk()
    seat = desk.seat(handle) or abort(404, "That student is not in the latest batch.")
    marks = read_marks(desk.out)
    return desk, marks, seat, desk.result(seat, marks)


@_routes.get("/")
def overview() -> Reply:
    desk = _desk()
    return pages.overview(desk, read_marks(desk.out))


@_routes.post("/names")
def toggle_names() -> Reply:
    desk, home, back = _desk(), url_for(".overview"), request.form["back"]
    desk.hide_names = not desk.hide_names
    return redirect(back if back.startswith(home) else home, 303)


@_routes.get("/questions/<name>")
def next_unmarked(name: str) -> Reply:
    desk = _desk()
    return _onward(desk, read_marks(desk.out), name, request.args.get("after"))


def _onward(desk: Desk, marks: Marks, name: str, after: str | None) -> Reply:
    seats = desk.seats(name)
    start = next((i + 1 for i, seat in enumerate(seats) if seat.handle == after), 0)
    left = (s for s in (*seats[start:], *seats[:start]) if s.state(marks, name) != "marked")
    seat = next(left, seats[0] if seats and after is None else None)
    address = url_for(".answer", name=name, handle=seat.handle) if seat else url_for(".overview")
    return redirect(address, 303)


@_routes.route("/questions/<name>/<handle>", methods=["GET", "POST"])
def answer(name: str, handle: str) -> Reply:
    desk, marks, seat, result = _open(handle)
    exercise = next((each for each in result.exercises if each.name == name), None)
    if exercise is None or name not in seat.standing.targets:
        abort(404, "That student has no such answer.")
    if request.method != "POST":
        entry = Entry.of(marks.of(seat.student).get(name))
        return pages.answer(desk, marks, seat, result, exercise, entry)
    if "remove" in request.form:
        desk.store(seat, name, None)
        return redirect(request.path, 303)
    entry = Entry.typed(request.form, exercise.answer.max_points)
    if entry.fault:
        return pages.answer(desk, marks, seat, result, exercise, entry), 422
    desk.store(seat, name, entry.mark(request.form["basis"]))
    return redirect(url_for(".next_unmarked", name=name, after=handle), 303)


@_routes.route("/checks/<handle>", methods=["GET", "POST"])
def checks(handle: str) -> Reply:
    desk, marks, seat, result = _open(handle)
    if request.method != "POST":
        return pages.checks(desk, marks, seat, result, {})
    check = next((each for each in result.checks if each.id == request.form["check"]), None)
    if check is None:
        abort(404, "That check is not in the latest batch.")
    if "remove" in request.form:
        desk.store(seat, check.id, None)
    elif (entry := Entry.typed(request.form, check.max_points, needs_reason=True)).fault:
        return pages.checks(desk, marks, seat, result, {check.id: entry}), 422
    else:
        desk.store(seat, check.id, entry.mark(request.form["basis"]))
    return redirect(request.path, 303)


@_routes.get("/reports/<handle>")
def report(handle: str) -> Reply:
    desk, _, seat, result = _open(handle)
    return pages.report(desk, seat, result)


@_routes.errorhandler(LessongraderError)
@_routes.errorhandler(OSError)
def _trouble(error: Exception) -> Reply:
    lead = "That was not stored. " if request.method == "POST" else ""
    return f"{lead}{error}", 500, {"Content-Type": "text/plain; charset=utf-8"}
