"""Parts the probes of open checks from those whose inputs must never reach the student."""

import re
from pathlib import PurePosixPath

from lessongrader.course import pruning
from lessongrader.course.catalog import Assignment
from lessongrader.course.datasets import OnDemand
from lessongrader.evidence.collected import Evidence

_MAY_HIDE = re.compile(rb"""\bhidden["']?\s*[=:]""")


def parted(assignment: Assignment, datasets: OnDemand) -> tuple[dict[str, str], dict[str, str]]:
    """By exercise: the source that its open checks need; and, if it hides any, the whole source."""
    shown, hidden = assignment.probes, {}
    for exercise in (each for each in assignment.exercises if each.probes):
        folders = exercise.folder, *exercise.folder.parents[:2]
        files = {
            PurePosixPath(path.relative_to(exercise.root).as_posix()): path.read_bytes()
            for folder in folders
            for path in folder.glob("*.py")
        }
        if not any(map(_MAY_HIDE.search, files.values())):
            continue
        # Slow to import, so most runs are asked for without them.
        from lessongrader.judge import context, session

        alone = Assignment(exercise.name, exercise.title, (exercise,))
        judged = session.judge(alone, context.Context(Evidence(), datasets))
        verdicts = [v for each in judged.exercises.values() for v in each.verdicts.values()]
        if any(verdict.check.hidden for verdict in verdicts):
            checks = PurePosixPath(exercise.checks.relative_to(exercise.root).as_posix())
            kept = pruning.needed(files, {(checks, v.name) for v in verdicts if not v.check.hidden})
            shown[exercise.name] = kept.get(checks.with_name("probes.py"), b"").decode()
            hidden[exercise.name] = exercise.probes
    return shown, hidden
