import re
from contextlib import closing

import pytest

from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import read_marks
from lessongrader.review.app import create
from lessongrader.review.desk import Desk

HOME, QUESTION = "/secret/", "/secret/questions/duel"


@pytest.fixture
def client(stored):
    stored.add("first-id", name="First Name", file="first-id.py", answer="<script>1</script>")
    stored.add("second-id", second="undecided")
    with closing(Desk(stored.out)) as desk:
        yield create(desk, "secret").test_client()


def opened(client):
    """The address of the first unmarked answer, and its form."""
    page = client.get(QUESTION, follow_redirects=True)
    basis = re.search(r'name="basis" value="(\w+)"', page.text)[1]
    return page.request.path, {"basis": basis, "points": "1,5", "comment": "Kept."}


def marks(stored):
    students = read_marks(stored.out).students
    return {(id, target): m.points for id, own in students.items() for target, m in own.items()}


def test_an_answer_stands_beside_the_rubric_and_the_model_answer(client):
    page = client.get(opened(client)[0]).text
    for words in ("&lt;script&gt;1", "Decides", "The model's.", "First Name"):
        assert words in page


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:8888"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example"},
    ],
)
def test_other_sites_are_refused_even_with_the_token(client, stored, headers):
    address, form = opened(client)
    assert client.get(address, headers=headers).status_code in (400, 403)
    assert client.post(address, data=form, headers=headers).status_code in (400, 403)
    assert not marks(stored)


@pytest.mark.parametrize("token", ["/wrong", "/é", ""])
def test_nothing_is_served_or_stored_without_the_token(client, stored, token):
    address, form = opened(client)
    for path in (address, HOME, "/secret"):
        reply = client.get(path.replace("/secret", token))
        assert (reply.status_code, "secret" in reply.text) == (403, False)
    assert client.post(address.replace("/secret", token), data=form).status_code == 403
    assert not marks(stored)


@pytest.mark.parametrize("points", ["", "2.01", "-1", "nan", "1e0", "1,000"])
def test_wrong_points_are_refused_and_the_comment_is_not_lost(client, stored, points):
    address, form = opened(client)
    reply = client.post(address, data=form | {"points": points})
    assert (reply.status_code, marks(stored)) == (422, {})
    assert "Give from 0 to 2 points" in reply.text
    assert "Kept.</textarea>" in reply.text


def test_a_mark_is_stored_during_a_regrade_and_can_be_taken_back(client, stored):
    address, form = opened(client)
    with folder.locked(stored.out):
        client.post(address, data=form)
        assert marks(stored) == {("first-id", "duel"): 1.5}
    client.post(address, data={"remove": ""})
    assert not marks(stored)


def test_a_mark_given_on_a_page_that_a_regrade_overtook_is_flagged(client, stored):
    address, form = opened(client)
    stored.grade("first-id", answer="Something else.")
    client.post(address, data=form)
    assert "has changed since you marked it" in client.get(address).text
    assert "1 changed since marked" in client.get(HOME).text
    assert opened(client)[0] == address


def test_an_undecided_check_is_settled_by_an_override_with_a_reason(client, stored):
    def waiting():
        return re.findall(r'href="(.*?)"', client.get(HOME).text.split("<section")[2])

    [address] = waiting()
    basis = re.findall(r'name="basis" value="(\w+)"', client.get(address).text)[1]
    form = {"check": "duel/b", "basis": basis, "points": "2", "comment": " "}
    assert "Give a reason" in client.post(address, data=form).text
    client.post(address, data=form | {"comment": "Seen in the code."})
    assert (marks(stored), waiting()) == ({("second-id", "duel/b"): 2}, [])


def test_hidden_names_are_on_no_page_and_in_no_address(client):
    address, _ = opened(client)
    paths = [HOME, *(address.replace("questions/duel", p) for p in ("checks", "reports")), address]
    assert all("first-id" in client.get(path).text for path in paths)
    assert client.post(f"{HOME}names", data={"back": "//elsewhere.example"}).location == HOME
    assert not any(re.search("first-id|First Name", client.get(path).text) for path in paths)
