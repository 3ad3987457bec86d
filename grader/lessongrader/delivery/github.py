"""Tells GitHub Actions a result: the step's summary, annotations and outputs."""

import os
from collections.abc import Iterator
from html import escape
from pathlib import Path

from lessongrader.delivery import lines
from lessongrader.delivery.positions import Positions
from lessongrader.report import priority
from lessongrader.report.wording import OUTCOMES, counted, number
from lessongrader.result.model import Located, Outcome, Result

_MOST_ANNOTATIONS = 10  # of one kind; GitHub drops the rest
_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def publish(result: Result, path: Path, passed: bool) -> None:
    """Does nothing outside GitHub Actions."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    for command in annotations(result, path, Path(os.environ.get("GITHUB_WORKSPACE", ""))):
        print(command)
    outputs = {
        "status": result.status.value,
        "score": "" if result.score is None else f"{result.score:g}",
        "max-score": f"{result.max_score:g}",
        "pending-points": f"{result.pending_points:g}",
        "passed": str(passed).lower(),
    }
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    _append("GITHUB_STEP_SUMMARY", summary(result))


def _append(variable: str, text: str) -> None:
    if name := os.environ.get(variable):
        with Path(name).open("a", encoding="utf-8") as file:
            file.write(text)


def _quoted(text: str) -> str:
    """GitHub makes no link or mention of what is inside `code`."""
    return f"<code>{escape(text)}</code>"


def summary(result: Result) -> str:
    """One block of HTML with no blank line, so that nothing inside it is read as Markdown."""
    html = [f"<h2>{escape(lines.line(lines.headline(result)))}</h2>"]
    if result.pending_points:
        points = counted(result.pending_points, "point")
        html.append(f"<p>Written answers, awaiting a mark: {points}.</p>")
    if fix := priority.first_fix(result):
        lead = "Cause" if result.score is None else "Fix first"
        html.append(f"<p><b>{lead}:</b> {_quoted(lines.finding(fix.cause, result))}</p>")
    html += [f"<p>{_quoted(lines.line(note))}</p>" for note in result.notes[:20]]
    for exercise in result.exercises:
        html += [f"<h3>{escape(lines.line(exercise.title))}</h3>", "<table>"]
        for check in (check for check in result.checks if check.exercise == exercise.name):
            symbol, words = OUTCOMES[check.outcome]
            detail = f"<br>{_quoted(lines.finding(check, result))}"
            html.append(
                f"<tr><td>{symbol} {words}</td><td>{escape(lines.line(check.title))}"
                f"{'' if check.outcome is Outcome.PASSED else detail}</td>"
                f"<td>{number(check.points)}&nbsp;/&nbsp;{number(check.max_points)}</td></tr>"
            )
        html.append("</table>")
    return "\n".join([*html, "\n"])


def annotations(result: Result, path: Path, workspace: Path) -> Iterator[str]:
    positions, workspace = Positions(path, result), workspace.resolve()
    lost = [c for c in result.checks if c.outcome in (Outcome.FAILED, Outcome.PARTIAL)]
    lost.sort(key=lambda check: check.points - check.max_points)
    kinds: dict[str, list[tuple[Located, str, str]]] = {
        "error": [(check, check.title, lines.finding(check, result)) for check in lost],
        "warning": [
            (problem, priority.PROBLEM_TITLES[problem.kind], lines.finding(problem, result))
            for problem in result.errors
        ],
        "notice": [
            (advice, advice.title, lines.line(f"{advice.message} {advice.fix}"))
            for advice in priority.advice(result)
        ],
    }
    for kind, findings in kinds.items():
        for located, title, message in findings[:_MOST_ANNOTATIONS]:
            properties = {"title": lines.line(title)}
            if (at := positions.of(located)) and at[0].resolve().is_relative_to(workspace):
                file = at[0].resolve().relative_to(workspace).as_posix()
                properties |= {"file": file, "line": str(at[1])}
            listed = ",".join(f"{k}={v.translate(_IN_PROPERTIES)}" for k, v in properties.items())
            yield f"::{kind} {listed}::{message.translate(_IN_MESSAGES)}"
