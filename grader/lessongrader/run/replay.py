"""Makes a run that was ended by one statement over again, with that statement interrupted.

A process that was killed cannot go on. Runs are seeded, so a second one arrives at the same state.
"""

from collections.abc import Iterable

from lessongrader.evidence.collected import Evidence, Incident
from lessongrader.intake.script import statement_start
from lessongrader.run.limits import Limits
from lessongrader.run.runner import Work

INTERRUPT = "raise KeyboardInterrupt"


def runaways(evidence: Evidence, limits: Limits) -> list[Incident]:
    """What ended the run early, as it will stand in the replay. Empty if a replay cannot help."""
    fatal = [each for each in evidence.incidents if each.fatal and each.step is not None]
    if not fatal or (limits.wall_clock and fatal[0].cause in ("cell-time", "run-time")):
        return []
    if fatal[0].cause == "run-time":  # the step that was under way need not be the slow one
        return [each for each in evidence.incidents if each.cause == "cell-time" and not each.fatal]
    return [fatal[0].model_copy(update={"fatal": False})]


def interrupted(work: Work, incidents: Iterable[Incident]) -> Work:
    """Each step ends as an interrupt would have ended it, as soon as it comes to the statement."""
    steps = list(work.steps)
    for each in incidents:
        if each.step is not None:
            source = steps[each.step]
            kept = source.split("\n")[: statement_start(source, each.line) - 1]
            steps[each.step] = "\n".join([*kept, INTERRUPT])
    return work.model_copy(update={"steps": tuple(steps)})
