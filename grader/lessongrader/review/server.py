"""Serves a review to this machine alone, until it is interrupted."""

import signal
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from waitress.server import TcpWSGIServer

from lessongrader.errors import UsageError
from lessongrader.review import routes
from lessongrader.review.guard import HOST
from lessongrader.review.state import Review
from lessongrader.review.team import Marker


def serve(
    out: Path, port: int, markers: Sequence[Marker], announce: Callable[[dict[str, str]], None]
) -> None:
    """`announce` is given each marker's address, by name."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl+C
    with closing(Review(out)) as review:
        try:
            server = TcpWSGIServer(routes.create(review, markers), host=HOST, port=port)
        except OSError as error:
            raise UsageError(f"Cannot listen on port {port}: {error.strerror}.") from error
        with closing(server):
            site = f"http://{HOST}:{server.getsockname()[1]}"
            announce({each.name: f"{site}/{each.token}/" for each in markers})
            server.run()
