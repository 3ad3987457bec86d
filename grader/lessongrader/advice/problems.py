"""Puts what went wrong in the run into words."""

import re
from collections.abc import Iterator

from lessongrader.advice import hints
from lessongrader.advice.hints import names, shapes
from lessongrader.advice.hints.common import OFFLINE
from lessongrader.advice.places import in_cell, in_words, last_line_with, place, source_line
from lessongrader.advice.statements import syntax_error
from lessongrader.evidence.collected import Evidence, Incident
from lessongrader.evidence.records import Outdated, Raised, Site, Skipped, Unobserved
from lessongrader.intake.submission import Submission
from lessongrader.result.model import Problem
from lessongrader.run.limits import Limits
from lessongrader.run.outputs import COLOUR, shorten

_MOST_SPELLINGS = 30
_KEPT = "What had been recorded until then was graded."
_RESTART = (
    " The grader runs from top to bottom: restart the kernel and run all cells before you hand in."
)


def of_run(submission: Submission, evidence: Evidence, limits: Limits) -> list[Problem]:
    """All but the exceptions, which must first be told apart from their consequences."""
    found = [
        of_incident(submission, each, limits) for each in _last_of_each_step(evidence.incidents)
    ]
    return [*found, *_stand_ins(submission, evidence)]


def notes(evidence: Evidence) -> list[str]:
    harmless = {
        "install": "Lines that install packages were skipped: nothing is installed here.",
        "restart": "A line that restarts the kernel was skipped.",
        "backend": "A line that sets KERAS_BACKEND was skipped: Keras runs on TensorFlow here.",
    }
    skipped = {each.what for each in evidence.of(Skipped)}
    return [note for what, note in harmless.items() if what in skipped] + [
        f"{each.old} is Keras 2, which the grader ran at no cost. Keras 3 refuses it: "
        + (f"write {each.new} instead." if each.new else "leave it out.")
        for each in evidence.of(Outdated)[:_MOST_SPELLINGS]
    ]


def _last_of_each_step(incidents: tuple[Incident, ...]) -> list[Incident]:
    return list({(each.cause, each.step): each for each in incidents}.values())


def of_incident(submission: Submission, incident: Incident, limits: Limits) -> Problem:
    stopped = (
        f"The run was ended. {_KEPT}"
        if incident.fatal
        else "It was interrupted, and the rest still ran."
    )
    message, hint = {
        "cell-time": (
            f"This code ran past the time limit of {limits.cell_seconds:g} s. {stopped}",
            "Look for a loop that never ends, leave out slow experiments, or train for fewer "
            "epochs.",
        ),
        "run-time": (
            f"The whole file ran past its time limit of {limits.run_seconds:g} s. {stopped}",
            "Remove experiments that the task does not ask for, or train for fewer epochs.",
        ),
        "memory": (
            f"The run used more than its memory limit of {limits.memory_mb} MB. {stopped}",
            "Look for a list or an array that keeps growing, and use float32.",
        ),
        "processes": (f"The run started more processes or threads than its limit. {stopped}", ""),
        "disk": (
            f"The run wrote more than its disk limit of {limits.disk_mb} MB or {limits.files:,} "
            f"files, or made a folder that cannot be read. {stopped}",
            "",
        ),
        "output": (
            "There was too much output to keep, so some is left out. That costs no marks.",
            "",
        ),
        "evidence": (f"The run did more than can be recorded. {_KEPT}", ""),
        "corrupt": (
            "The record of the run was written to by something else; that part was ignored.",
            "",
        ),
        "crash": (
            f"Python exited or crashed here ({incident.detail}). {stopped}",
            "Remove any call of os._exit() or os.kill().",
        ),
    }[incident.cause]
    kinds = {"crash": "crash", "corrupt": "evidence"}
    site = None if incident.step is None else Site(step=incident.step, line=incident.line)
    return Problem(
        kind=kinds.get(incident.cause, "limit"),
        message=message,
        hint=hint,
        **place(submission, site),
    )


def of_error(submission: Submission, error: Raised, set_later: Site | None) -> Problem:
    """`set_later` is where a name that the failing statement needs is set, further down."""
    if error.error in names.SYNTAX_ERRORS and not error.site.module:
        error = _at_true_line(submission, error)
    error = error.model_copy(update={"message": COLOUR.sub("", error.message)})
    message = _without_noise(error.message.strip())
    hint = hints.hint(error, source_line(submission, error.site))
    name, restart = names.undefined(error), _RESTART * (submission.kind == "notebook")
    if set_later:
        where = in_words(submission, place(submission, set_later))
        if name and restart:
            hint = f"{name} is only defined in {where}, so this worked only out of order.{restart}"
        elif name:
            hint = f"{name} is only defined further down, on {where}. Move that above this line."
        else:
            hint = f"{hint} You ran {where} before this cell, which uses what it sets.{restart}"
    elif name and not hint:
        deleted = ", or come from a cell that has since been deleted" * bool(restart)
        hint = f"Nothing sets {name} before this line. It may be misspelt{deleted}.{restart}"
    message, at = f"{error.error}: {message}" if message else error.error, error.site
    if (words := shapes.code_to_change(error)) and (
        earlier := last_line_with(submission, words, at)
    ):
        raised = in_words(submission, place(submission, at))
        message, at = f"{message}\nIt was raised in {raised}, where the model is used.", earlier
    return Problem(
        kind="exception",
        message=message,
        hint=hint.strip(),
        **place(submission, at),
    )


def _at_true_line(submission: Submission, error: Raised) -> Raised:
    """IPython reports an open bracket where the step ends, and counts lines within the step."""
    step = submission.steps[error.site.running]
    message, line = error.message, error.site.line
    if message == "incomplete input" and (plain := syntax_error(step.source)):
        message, line = plain.msg, plain.lineno or line
    if opening := re.search(r"opening parenthesis '.' on line (\d{1,9})", message):
        line = int(opening[1])
    message = re.sub(r"(?<=line )\d{1,9}", lambda n: str(int(n[0]) + step.first_line - 1), message)
    site = error.site.model_copy(update={"line": line})
    return error.model_copy(update={"message": message, "site": site})


def _without_noise(message: str) -> str:
    """Keras and TensorFlow wrap the sentence that matters in lists of arguments and frames."""
    if message.startswith("Graph execution error"):
        message = message.rpartition("\n\n")[2].partition("[[{{node")[0]
    message = re.sub(r"\AException encountered when calling .*", "", message)
    message = re.sub(r" \(/[^()]*\.py\)$", "", message.partition("\nArguments received by")[0])
    return shorten(message.strip(), 400, 300)


def code_in_markdown(submission: Submission, cell: int) -> Problem:
    return Problem(
        kind="file",
        message="This cell holds code, but it is a Markdown cell, so the code never ran.",
        hint="Make it a code cell (in Jupyter, select it and press Y), and run all cells again.",
        **in_cell(submission, cell, None),
    )


def _stand_ins(submission: Submission, evidence: Evidence) -> Iterator[Problem]:
    told = {
        "input": (
            "input() was answered with an empty line: nobody types while a submission runs.",
            "Put the value in a variable.",
        ),
        "arguments": (
            "A required command-line argument was left at its default, or None: a submission is "
            "run without arguments.",
            "Give it a value with default=, in place of required=True.",
        ),
        "download": ("A shell line that downloads was skipped.", OFFLINE),
    }
    for what, skipped in {each.what: each for each in reversed(evidence.of(Skipped))}.items():
        if what in told:
            message, hint = told[what]
            yield Problem(
                kind="file", message=message, hint=hint, **place(submission, skipped.site)
            )
    for unseen in [each for each in evidence.of(Unobserved) if each.why == "recorder"][:1]:
        message = f"The grader could not follow this call ({unseen.detail})."
        yield Problem(kind="evidence", message=message, **place(submission, unseen.site))
