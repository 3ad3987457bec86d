import re
from contextlib import closing

import pytest

from lessongrader.result.model import Problem
from lessongrader.review.routes import create
from lessongrader.review.state import Review
from lessongrader.review.team import Marker

MISSING = Problem(kind="exception", message="ModuleNotFoundError: No module named 'ann_lee'")
AWARD = {"award": "", "points:duel/b": "1,5", "comment": "Not your fault."}


@pytest.fixture
def review(stored):
    for id in "abc":
        stored.add(id, errors=[MISSING], attention=["environment"])
    stored.add("d", second="undecided")
    stored.add("e", second="undecided")
    with closing(Review(stored.out)) as review:
        yield review


@pytest.fixture
def client(review):
    markers = [Marker("lead", token="t"), Marker("blind", token="h", hide_names=True)]
    return create(review, markers).test_client()


def opened(client, reason):
    address = re.search(rf'href="([^"]+)">{reason}<', client.get("/t/").text)[1]
    return address, {"student": re.findall(r'"student" value="(.*?)"', client.get(address).text)}


def column(stored, name):
    return [row[name] for row in stored.grades().values()]


def test_points_go_to_all_but_those_decided_alone_and_one_undo_takes_them_back(stored, client):
    stored.mark("c", 0.5, "duel/b", "Half done.")
    address, form = opened(client, "Environment")
    page = client.post(address, data=form | AWARD, follow_redirects=True).text
    assert column(stored, "override_points") == ["1.5", "1.5", "0.5", "0", "0"]
    assert column(stored, "attention") == ["", "", "", "undecided", "undecided"]
    assert "Not your fault." in stored.report("a")
    client.post("/t/undo", data={"at": re.search(r'"at" value="(.*?)"', page)[1], "back": ""})
    client.application.extensions["review"].publish()
    assert column(stored, "attention")[:3] == ["environment", "environment", ""]


def test_undecided_checks_are_decided_together(stored, client):
    address, form = opened(client, "Undecided")
    client.post(address, data=form | AWARD)
    assert column(stored, "undecided_points") == ["0"] * 5
    assert column(stored, "override_points") == ["0", "0", "0", "1.5", "1.5"]


def test_a_group_that_is_left_as_graded_returns_on_request_or_with_a_new_cause(
    stored, client, review
):
    address, form = opened(client, "Environment")
    client.post(address, data=form | {"leave": "", "points:duel/b": "2"})
    assert column(stored, "attention")[:3] == [""] * 3
    assert column(stored, "override_points") == ["0"] * 5
    address, form = opened(client, "Environment")
    client.post(address, data={"student": form["student"][:1], "reopen": ""})
    other = Problem(kind="exception", message="ImportError: another")
    stored.grade("b", errors=[other], attention=["environment"])
    review.publish()
    assert column(stored, "attention")[:3] == ["environment", "environment", ""]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points:duel/b": "3"}, "from 0 to 2"),
        ({"comment": " "}, "a reason"),
        ({"student": []}, "at least one student"),
        ({}, "A regrade"),
    ],
)
def test_a_doubtful_decision_stores_nothing(stored, client, change, cause):
    address, form = opened(client, "Environment")
    if not change:
        stored.grade("b", second="blocked", errors=[MISSING], attention=["environment"])
    reply = client.post(address, data=form | AWARD | change)
    assert (reply.status_code, cause in reply.text) == (422, True)
    assert not {"marks.json", "decisions.json"} & {each.name for each in stored.out.iterdir()}


def test_with_names_hidden_a_cause_is_only_the_kind_of_error(client):
    address, _ = opened(client, "Environment")
    assert "ann_lee" in client.get(address).text
    for page in (client.get("/h/").text, client.get(address.replace("/t/", "/h/")).text):
        assert "ModuleNotFoundError" in page
        assert "ann_lee" not in page
