"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lessongrader.defaults import DeviceChoice

AssignmentName = Annotated[
    str, Option("--assignment", "-a", metavar="NAME", help="A lesson or an exercise; see `list`.")
]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where the results go.")]
CourseFolder = Annotated[
    Path | None, Option("--course", metavar="DIR", help="Your own course, not the bundled one.")
]
TimeLimit = Annotated[
    float, Option(metavar="SECONDS", help="For one cell. The whole file gets twice as long.")
]
MemoryLimit = Annotated[int, Option(metavar="MB", help="For all of a submission's processes.")]
NoCache = Annotated[bool, Option("--no-cache", help="Run again even what has not changed.")]
NoAccelerate = Annotated[bool, Option("--no-accelerate", help="Use Keras's own training loop.")]
Unconfined = Annotated[
    bool, Option("--unconfined", help="Run student code with your own rights. Unsafe.")
]
Device = Annotated[
    DeviceChoice, Option(help="Where networks train. auto: on the GPUs, if they pass a trial.")
]
Jobs = Annotated[
    int | None,
    Option(metavar="N", help="Submissions at a time. By default, what cores and memory allow."),
]
Graded = Annotated[Path, Argument(metavar="DIR", help="The folder that `batch` wrote.")]
