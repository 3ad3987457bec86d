"""All the commands. They import what they need when they run, so that `--help` is quick."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lessongrader.cli import (
    authors,
    deadlines,
    doctor,
    grade,
    instructors,
    review,
    services,
    students,
)
from lessongrader.errors import UsageError


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Refuses a second --assignment, which would replace the first."""
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            own = command.context_class(command, parent=ctx, info_name=name)
            _, _, given = command.make_parser(own).parse_args(list(rest))
            if sum("--assignment" in each.opts and not each.multiple for each in given) > 1:
                raise UsageError("Give --assignment once: a lesson, or one of its exercises.")
        return name, command, rest


app = typer.Typer(
    cls=_Commands,
    help="Grades deep-learning coursework by what the code really did.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (students, grade, review, instructors, deadlines, services, authors, doctor):
    app.add_typer(commands.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("lessongrader"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass
