"""A kernel or a verifier that starts by itself, where there is no warm parent to fork from.

python -m lessongrader.kernel.ordinary SETUP START [CONNECTION_FILE]
"""

import sys
from pathlib import Path

from lessongrader.course.datasets import load_all
from lessongrader.run.protocol import Setup, Start
from lessongrader.run.verification import Verification


def main(setup_file: str, start_file: str, connection_file: str = "") -> None:
    setup = Setup.model_validate_json(Path(setup_file).read_bytes())
    start = Start.model_validate_json(Path(start_file).read_bytes())
    with (start.folder / "out").open("ab") as out:
        if start.role == "verifier":
            from lessongrader.kernel import verifier

            request = Verification.model_validate_json(sys.stdin.buffer.read())
            verifier.recompute(request, load_all(setup.datasets), out)
            return
        from lessongrader.kernel.preload import preload

        locator = preload(setup.datasets, start.needs)
        from lessongrader.kernel import app

        app.move_into(str(start.folder / "work"))
        app.prepare(start, locator, out, connection_file).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
