"""Times the main pages of `review`, for a class whose answers all have a mark already."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from html import unescape
from pathlib import Path

from flask.testing import FlaskClient

from lessongrader.pipeline.marks import Edit, MarkFile
from lessongrader.review.routes import create
from lessongrader.review.state import Review
from lessongrader.review.team import Marker
from tests.benchmarks.timing import require

REPEATS = 20
HOME, QUESTION = "/token/", "task"


def _seconds(action: Callable[[], object], repeats: int = 1) -> float:
    began = time.process_time()
    for _ in range(repeats):
        action()
    return time.process_time() - began


def _get(client: FlaskClient, address: str) -> str:
    reply = client.get(address)
    require(reply.status_code == 200, f"{address} gave {reply.status}.")
    return reply.text


def _mark(client: FlaskClient, address: str) -> None:
    """Opens an answer, changes its mark, and goes on to the next page."""
    form = _get(client, address).split('id="mark"')[1].split("</form>")[0]
    sent = {k: unescape(v) for k, v in re.findall(r'name="(\w+)" value="(.*?)"', form, re.S)}
    sent |= {"points": "1", "comment": f"Seen at {time.monotonic()}."}
    reply = client.post(address, data=sent, follow_redirects=True)
    require(reply.status_code == 200 and "Stored 1 of" in reply.text, "No mark was stored.")


def review_seconds(out: Path) -> Iterator[tuple[str, float]]:
    """CPU seconds. Each page is asked for once beforehand, which compiles its template."""
    with closing(Review(out)) as review:
        edits = [
            Edit(each.key, QUESTION, each.targets[QUESTION].mark(2, f"Comment {at % 8}.", ""))
            for at, each in enumerate(review.members.values())
        ]
        MarkFile(out).store(edits, "marker")
    yield "start, with every report out of date", _seconds(lambda: Review(out))
    with closing(Review(out)) as review:
        client = create(review, [Marker("marker", token="token")]).test_client()
        handle = next(iter(review.members))
        answer = f"{HOME}questions/{QUESTION}/{handle}"
        groups = re.findall(rf"{HOME}groups/\w+", _get(client, HOME))
        pages = {
            "overviews": HOME,
            "answers": answer,
            "pages of checks": f"{HOME}checks/{handle}",
            "pages of a group": groups[0],
        }
        for title, address in pages.items():
            _get(client, address)
            yield f"{REPEATS} {title}", _seconds(partial(_get, client, address), REPEATS)
        yield f"{REPEATS} marks", _seconds(partial(_mark, client, answer), REPEATS)
        yield "the reports after a mark", _seconds(review.publish)
