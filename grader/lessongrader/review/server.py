"""Serves a review to this machine alone, until it is interrupted."""

import secrets
import signal
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from waitress.server import TcpWSGIServer

from lessongrader.errors import UsageError
from lessongrader.review import app
from lessongrader.review.desk import Desk
from lessongrader.review.guard import HOST


def serve(out: Path, port: int, hide_names: bool, announce: Callable[[str], None]) -> None:
    token = secrets.token_urlsafe(24)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl+C
    with closing(Desk(out, hide_names)) as desk:
        try:
            server = TcpWSGIServer(app.create(desk, token), host=HOST, port=port)
        except OSError as error:
            raise UsageError(f"Cannot listen on port {port}: {error.strerror}.") from error
        with closing(server):
            announce(f"http://{HOST}:{server.getsockname()[1]}/{token}/")
            server.run()
