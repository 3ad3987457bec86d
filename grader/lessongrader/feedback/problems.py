"""What went wrong in the run, told once for each cause."""

import re
from collections.abc import Iterator

from lessongrader.evidence.model import Evidence, Incident
from lessongrader.evidence.records import Raised, Site, Skipped, Unobserved
from lessongrader.feedback import diagnosis
from lessongrader.feedback.places import place
from lessongrader.intake.submission import Submission
from lessongrader.result.model import Problem
from lessongrader.run.limits import Limits
from lessongrader.run.outputs import COLOUR

_MOST = 30
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_KEPT = "What had been recorded until then was graded."


def problems(submission: Submission, evidence: Evidence, limits: Limits) -> list[Problem]:
    found = [_incident(submission, each, limits) for each in _last_of_each_step(evidence.incidents)]
    found += [*_exceptions(submission, evidence), *_stand_ins(submission, evidence)]
    return sorted(found[:_MOST], key=lambda problem: (problem.cell or 0, problem.line or 0))


def notes(evidence: Evidence) -> list[str]:
    skipped = any(each.what == "install" for each in evidence.of(Skipped))
    return ["Lines that install packages were skipped: nothing is installed here."] * skipped


def _last_of_each_step(incidents: tuple[Incident, ...]) -> list[Incident]:
    return list({(each.cause, each.step): each for each in incidents}.values())


def _incident(submission: Submission, incident: Incident, limits: Limits) -> Problem:
    stopped = (
        f"The run was ended. {_KEPT}"
        if incident.fatal
        else "It was interrupted, and the rest still ran."
    )
    message, hint = {
        "cell-time": (
            f"This code ran past the time limit of {limits.cell_seconds:g} s. {stopped}",
            "Look for a loop that never ends, or train for fewer epochs.",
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
            f"Python exited or crashed here ({incident.detail}), so nothing after it ran. {_KEPT}",
            "Remove any call of os._exit() or os.kill(); they end the whole run.",
        ),
    }[incident.cause]
    kinds = {"crash": "crash", "corrupt": "evidence"}
    site = None if incident.step is None else Site(step=incident.step)
    return Problem(
        kind=kinds.get(incident.cause, "limit"),
        message=message,
        hint=hint,
        **place(submission, site),
    )


def _defines(name: str, source: str) -> bool:
    assigned = rf"\b{name}\b[\w\s,()]{{0,200}}=(?!=)"
    declared = rf"\b(def\s+|class\s+|as\s+|for\s+|import\b.{{0,200}}\b){name}\b"
    return name in source and bool(re.search(f"{assigned}|{declared}", source))


def _exceptions(submission: Submission, evidence: Evidence) -> Iterator[Problem]:
    steps = submission.steps
    interrupted = {each.step for each in evidence.incidents if each.cause == "cell-time"}
    failed: list[int] = []
    for error in evidence.of(Raised)[: 10 * _MOST]:
        at, message, hint = (
            error.site.running,
            COLOUR.sub("", error.message).strip(),
            diagnosis.hint(error),
        )
        undefined = _UNDEFINED.match(message) if error.error == "NameError" else None
        follows = undefined and any(
            _defines(undefined[1], steps[i].source) for i in failed if i < len(steps)
        )
        failed.append(at)
        ends_well = (
            error.error == "SystemExit" and message in {"", "0", "None"} and at == len(steps) - 1
        )
        if follows or ends_well or (error.error == "KeyboardInterrupt" and at in interrupted):
            continue
        if undefined:
            hint = _out_of_order(submission, undefined[1], at)
        elif not hint and _saved_out_of_order(submission, at):
            hint = f"When it was saved, this cell had been run after cells below it. {_RESTART}"
        text = f"{error.error}: {message}" if message else error.error
        yield Problem(kind="exception", message=text, hint=hint, **place(submission, error.site))


_RESTART = (
    "The grader runs from top to bottom: restart the kernel and run all cells before you hand in."
)


def _saved_out_of_order(submission: Submission, at: int) -> bool:
    counts = [step.saved_order for step in submission.steps[at:]]
    return bool(counts and counts[0] and any(later and later < counts[0] for later in counts[1:]))


def _out_of_order(submission: Submission, name: str, at: int) -> str:
    later = next((step for step in submission.steps[at + 1 :] if _defines(name, step.source)), None)
    if submission.kind == "script":
        return f"{name} is only defined further down, on line {later.first_line}." if later else ""
    if later:
        cause = f"{name} is only defined in cell {later.cell}, so this worked only out of order."
        return f"{cause} {_RESTART}"
    return f"{name} may be misspelt, or come from a cell that has since been deleted. {_RESTART}"


def _stand_ins(submission: Submission, evidence: Evidence) -> Iterator[Problem]:
    told = {
        "input": (
            "input() was answered with an empty line: nobody types while a submission runs.",
            "Put the value in a variable.",
        ),
        "download": ("A shell line that downloads was skipped.", diagnosis.OFFLINE),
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
