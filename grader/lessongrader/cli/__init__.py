"""The command line's entry point, which turns an error into one line and an exit code."""

import gc
import sys

from lessongrader.cli.head_start import servers_for
from lessongrader.errors import LessongraderError, UsageError

_INTERRUPTED = 130


def main() -> None:
    try:
        with servers_for(sys.argv[1:]):
            from lessongrader.cli.commands import app  # here, since Ctrl+C may come while it loads

            app()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (LessongraderError, OSError) as error:
        from lessongrader.report.text import one_line

        print(f"lessongrader: {one_line(str(error))}", file=sys.stderr)
        sys.exit(getattr(error, "exit_code", LessongraderError.exit_code))
    except ModuleNotFoundError as error:
        print(
            f"lessongrader: this command needs {error.name}, which is not installed. A students' "
            "bundle brings only what its assignment needs; the project itself brings the rest.",
            file=sys.stderr,
        )
        sys.exit(UsageError.exit_code)
    finally:
        gc.freeze()  # or Python searches all its objects for garbage as it exits
