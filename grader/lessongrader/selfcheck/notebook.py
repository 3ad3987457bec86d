"""The two lines of a notebook: `record` at the top, and `feedback` wherever it is wanted."""

import sys
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lessongrader.course.catalog import Assignment, Course
from lessongrader.errors import UsageError
from lessongrader.run.protocol import FINISH_MAGIC
from lessongrader.selfcheck.workspace import add_missing

if TYPE_CHECKING:
    from lessongrader.selfcheck.live_kernel import Recording

# The recorder patches the libraries, so a process has one recording.
_active: "tuple[Recording, Course, Assignment] | None" = None


def _shell() -> Any:
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    return shell if hasattr(shell, "kernel") else None


def _is_being_graded(shell: Any) -> bool:
    return bool(shell and shell.find_cell_magic(FINISH_MAGIC))


def record(assignment: str, course: str | PathLike[str] | None = None) -> None:
    """Starts recording what this notebook does, and adds any data file that is missing.

    It seeds the libraries as the grader does. Outside a notebook, and under the grader, it does
    nothing.
    """
    global _active
    shell = _shell()
    if shell is None or _is_being_graded(shell):
        return
    found = Course(Path(course) if course else None)
    asked = found.assignment(assignment)
    if _active and _active[1].root != found.root:
        raise UsageError("Another course is being recorded. Restart the kernel to change it.")
    add_missing(Path(), asked.files(found.datasets))
    from lessongrader.selfcheck.live_kernel import Recording

    recording = _active[0] if _active else Recording(shell, found.datasets, any(asked.datasets))
    recording.seed()
    _active = recording, found, asked
    print(f"Recording for “{asked.title}”. Call lessongrader.feedback() to see how it stands.")


def feedback(out: str | PathLike[str] | None = None) -> None:
    """Shows the feedback on what has run since `record`. Nothing is trained again.

    With `out`, it also writes `result.json` and `report.html` in that folder.
    """
    shell = _shell()
    if _is_being_graded(shell):
        return
    if shell is None:
        print("Outside a notebook, `lessongrader check FILE` gives the feedback.", file=sys.stderr)
        return
    if _active is None:
        raise UsageError('Nothing was recorded. Run lessongrader.record("NAME"), then your cells.')
    from lessongrader.pipeline import folder
    from lessongrader.selfcheck import inline

    recording, _, assignment = _active
    with recording.paused():
        result = inline.judged(recording, assignment)
        if out is not None:
            folder.require_free(Path(out))
            folder.write_result(Path(out), result)
        inline.show(result)
