"""Admits only the review's markers, and only from the review's own pages.

A marker's token is the first part of every address. A cookie would also be sent to any other server
on this host, since cookies know no ports.
"""

import secrets
from collections.abc import Sequence
from typing import Any

from flask import Flask, Response, abort, g, request

from lessongrader.review.team import Marker

HOST = "127.0.0.1"

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_UNKNOWN_ADDRESS = (
    "This address is not one of the running review's, which are new at each start. Open the one "
    "that `lessongrader review` printed last. Every mark that was confirmed before is kept."
)


def protect(app: Flask, markers: Sequence[Marker]) -> None:
    """Every route of `app` must start with `/<token>`. Its marker becomes `g.marker`."""
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]  # against DNS rebinding

    @app.url_defaults
    def add_token(_: str, values: dict[str, Any]) -> None:
        values["token"] = g.marker.token

    @app.before_request
    def admit() -> None:
        given = (request.view_args or {}).pop("token", "").encode()
        known = [each for each in markers if secrets.compare_digest(given, each.token.encode())]
        if not known:
            abort(403, _UNKNOWN_ADDRESS)
        own = request.host_url.removesuffix("/")
        is_foreign = request.headers.get("Origin", own) != own
        if is_foreign or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            abort(403, "Requests from other sites are refused. Paste the address into a new tab.")
        g.marker = known[0]

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
