"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lessongrader import defaults
from lessongrader.defaults import DeviceChoice

if TYPE_CHECKING:
    from lessongrader.pipeline.grading import Options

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
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Graded = Annotated[Path, Argument(metavar="DIR", help="The folder that `batch` wrote.")]

Command = Callable[..., None]


def _options(
    *,
    jobs: Jobs = None,
    time_limit: TimeLimit = defaults.CELL_SECONDS,
    memory_limit: MemoryLimit = defaults.MEMORY_MB,
    no_cache: NoCache = False,
    no_accelerate: NoAccelerate = False,
    unconfined: Unconfined = False,
    course: CourseFolder = None,
    device: Device = "cpu",
    cluster: Cluster = None,
) -> "Options":
    from lessongrader.pipeline.grading import Options

    return Options(
        jobs=jobs,
        time_limit=time_limit,
        memory_limit=memory_limit,
        cache=not no_cache,
        accelerate=not no_accelerate,
        confine=not unconfined,
        course=course,
        device=device,
        cluster=cluster,
    )


def runs_code(*extra: str, **other_defaults: object) -> Callable[[Command], Command]:
    """Offers the limits, --unconfined, --course and these parameters of `_options`.

    The command gets them all as one `Options`, in its first parameter.
    """
    names = {"time_limit", "memory_limit", "unconfined", "course", *extra}
    shared = [
        each.replace(default=other_defaults.get(name, each.default))
        for name, each in inspect.signature(_options).parameters.items()
        if name in names
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            options = _options(**{name: given.pop(name) for name in names})
            command(options, **given)

        _, *own = inspect.signature(command).parameters.values()
        vars(run)["__signature__"] = inspect.Signature([*own, *shared])
        run.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
        return run

    return decorate
