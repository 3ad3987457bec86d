"""Admits only the person who started the review, and only from the review's own pages.

The token is the first part of every address. A cookie would also be sent to any other server on
this host, since cookies know no ports.
"""

import secrets
from typing import Any

from flask import Flask, Response, abort, request

HOST = "127.0.0.1"

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def protect(app: Flask, token: str) -> None:
    """Every route of `app` must start with `/<token>`."""
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]  # against DNS rebinding

    @app.url_defaults
    def add_token(_: str, values: dict[str, Any]) -> None:
        values["token"] = token

    @app.before_request
    def admit() -> None:
        given = (request.view_args or {}).pop("token", "")
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the address that `lessongrader review` printed. It is new each time.")
        own = request.host_url.removesuffix("/")
        is_foreign = request.headers.get("Origin", own) != own
        if is_foreign or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            abort(403, "Requests from other sites are refused. Paste the address into a new tab.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
