import json
import re
import threading
from contextlib import closing
from html import unescape

import pytest

from lessongrader import UsageError
from lessongrader.export.uploads import export
from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import read_marks
from lessongrader.review import reservations
from lessongrader.review.routes import create
from lessongrader.review.state import Review, handle_of
from lessongrader.review.team import Marker, team
from tests.loopback import wait_until

HOME, QUESTION = "/secret/", "/secret/questions/duel"
FIRST, SECOND = (f"{QUESTION}/{handle_of(id)}" for id in ("first-id", "second-id"))
OTHERS = "/other/questions/duel"


@pytest.fixture
def client(stored):
    stored.add("first-id", name="First Name", file="first-id.py", answer="<script>1</script>")
    stored.add("second-id", second="undecided")
    with closing(Review(stored.out)) as review:
        markers = [Marker("lead", token="secret"), Marker("assistant", token="other")]
        yield create(review, markers).test_client()


def fields(page, form='id="mark"'):
    """The hidden ones of a form."""
    found = re.findall(r'name="(\w+)" value="(.*?)"', page.split(form)[1].split("</form>")[0], re.S)
    return {name: unescape(value) for name, value in found}


def opened(client, address=QUESTION):
    """The address of the first unmarked answer, and its form."""
    page = client.get(address, follow_redirects=True)
    return page.request.path, fields(page.text) | {"points": "1,5", "comment": "Kept."}


def give(client, address, points, comment=""):
    """Returns the next page."""
    address, form = opened(client, address)
    form |= {"points": points, "comment": comment}
    return client.post(address, data=form, follow_redirects=True).text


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
    client.post(address, data=opened(client, address)[1] | {"remove": ""})
    assert not marks(stored)


def test_an_undecided_check_is_settled_by_an_override_with_a_reason(client, stored):
    def waiting():
        return re.findall(r'href="(.*?)"', client.get(HOME).text.split("<section")[2])

    [address] = waiting()
    basis = re.findall(r'name="basis" value="(\w+)"', client.get(address).text)[1]
    form = {"check": "duel/b", "basis": basis, "points": "2", "comment": " "}
    assert "Give a reason" in client.post(address, data=form).text
    client.post(address, data=form | {"comment": "Seen in the code."})
    assert (marks(stored), waiting()) == ({("second-id", "duel/b"): 2}, [])


def test_a_save_that_a_regrade_overtook_is_refused_and_shows_what_changed(client, stored):
    address, form = opened(client, SECOND)
    stored.grade("second-id", answer="Networks win.")
    reply = client.post(address, data=form)
    assert (reply.status_code, marks(stored)) == (422, {})
    assert "A regrade has changed the answer" in reply.text
    assert "<del>Trees </del><ins>Networks </ins>win." in reply.text
    assert "Kept.</textarea>" in reply.text


def test_an_answer_changed_since_its_mark_is_flagged_and_shows_what_changed(client, stored):
    give(client, SECOND, "2")
    stored.grade("second-id", answer="Trees win, always.")
    assert "1 changed since marked" in client.get(HOME).text
    assert "Trees <del>win.</del><ins>win, always.</ins>" in client.get(SECOND).text


@pytest.mark.parametrize("late", [{"points": "0"}, {"remove": ""}])
def test_a_second_tab_neither_replaces_nor_removes_a_mark_that_it_has_not_seen(
    client, stored, late
):
    give(client, FIRST, "1")
    address, form = opened(client, FIRST)
    give(client, FIRST.replace("secret", "other"), "2", "Good.")
    reply = client.post(address, data=form | late)
    assert (reply.status_code, marks(stored)) == (422, {("first-id", "duel"): 2})
    assert "assistant has given 2 points (“Good.”)" in reply.text
    client.post(address, data=fields(reply.text) | {"points": "0"})
    assert marks(stored) == {("first-id", "duel"): 0}


def test_a_form_that_is_sent_twice_is_stored_once(client, stored):
    address, form = opened(client)
    assert [client.post(address, data=form).status_code for _ in range(2)] == [303, 303]
    assert len(read_marks(stored.out).changes("first-id", "duel")) == 1


def test_a_mark_tells_who_gave_it_to_the_markers_alone(client, stored):
    give(client, FIRST, "1", "Thin.")
    give(client, FIRST.replace("secret", "other"), "2")
    assert re.findall(r"<li>\s*(\d points? by \w+)", client.get(FIRST).text) == [
        "2 points by assistant",
        "1 point by lead",
    ]
    export(stored.out)
    assert stored.result("first-id").marks["duel"].points == 2
    assert "assistant" not in stored.result("first-id").model_dump_json()


def test_undo_restores_the_earlier_mark_unless_another_marker_has_changed_it(client, stored):
    give(client, FIRST, "1")
    undo = fields(give(client, FIRST, "2"), 'id="undo"')
    assert client.post("/other/undo", data=undo).status_code == 409
    assert client.post(f"{HOME}undo", data=undo).location == FIRST
    assert marks(stored) == {("first-id", "duel"): 1}
    undo = fields(give(client, FIRST, "2"), 'id="undo"')
    give(client, FIRST.replace("secret", "other"), "0.5")
    assert client.post(f"{HOME}undo", data=undo).status_code == 409
    assert marks(stored) == {("first-id", "duel"): 0.5}


def test_new_points_for_a_comment_are_offered_to_each_answer_that_has_it(client, stored):
    for id, comment in (("c", "Also.\nThin."), ("d", "Thin. But right."), ("changed", "Thin.")):
        stored.add(id)
        stored.mark(id, 1, comment=comment)
    stored.grade("changed", answer="Another.")
    assert 'id="offer"' not in give(client, FIRST, "1", "Thin.")
    page = give(client, SECOND, "0.5", "Thin.")
    assert "is on 2 other answers with other points (1)" in page
    assert marks(stored)["first-id", "duel"] == 1
    after = client.post(f"{SECOND}/alike", data=fields(page, 'id="offer"'), follow_redirects=True)
    points = {id: points for (id, _), points in marks(stored).items()}
    assert points == {"first-id": 0.5, "second-id": 0.5, "c": 0.5, "d": 1, "changed": 1}
    client.post(f"{HOME}undo", data=fields(after.text, 'id="undo"'))
    assert sorted(marks(stored).values()) == [0.5, 1, 1, 1, 1]


def test_an_offer_lapses_when_one_of_its_marks_changes(client, stored):
    give(client, FIRST, "1", "Thin.")
    offer = fields(give(client, SECOND, "0.5", "Thin."), 'id="offer"')
    give(client, FIRST.replace("secret", "other"), "2", "Thin.")
    assert client.post(f"{SECOND}/alike", data=offer).status_code == 409
    assert marks(stored)["first-id", "duel"] == 2


def test_an_open_answer_goes_to_no_other_marker_even_of_a_second_review(client, stored):
    assert opened(client)[0] == FIRST
    with closing(Review(stored.out)) as review:
        second = create(review, [Marker("third", token="secret")]).test_client()
        assert opened(second)[0] == SECOND
    assert client.get(OTHERS).location == "/other/"
    assert "open with lead, third" in client.get("/other/").text


def test_an_abandoned_answer_becomes_free(client, monkeypatch):
    monkeypatch.setattr(reservations, "LIFETIME", -1)
    assert opened(client)[0] == FIRST
    assert opened(client, OTHERS)[0] == FIRST.replace("secret", "other")


@pytest.mark.parametrize(("students", "questions", "size"), [(10, 3, 4), (2, 5, 3), (301, 2, 2)])
def test_a_split_leaves_no_answer_out(students, questions, size):
    handles, asked = list(map(str, range(students))), list(map(str, range(questions)))
    names = list(map(str, range(size)))
    shares = [each.share("0", asked, handles) for each in team(names, False, "students")]
    assert sorted(handle for share in shares for handle in share) == sorted(handles)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
    markers = team(names, False, "questions")
    taken = [[name for name in asked if each.share(name, asked, handles)] for each in markers]
    assert all(taken)
    assert {name for own in taken for name in own} == set(asked)
    assert sum(map(len, taken)) == max(questions, size)


def test_a_marker_is_led_through_their_own_share_alone(stored):
    for id in "abcd":
        stored.add(id)
    markers = team(["lead", "assistant"], False, "students")
    with closing(Review(stored.out)) as review:
        client, question = (
            create(review, markers).test_client(),
            f"/{markers[0].token}/questions/duel",
        )
        give(client, question, "1")
        page = give(client, question, "1")
    assert "2 of 4 marked" in page
    assert "0 left for you" in page


@pytest.mark.parametrize(
    ("names", "split"), [(["a", "A"], None), ([" "], None), (["a"], "students")]
)
def test_a_team_that_makes_no_sense_is_refused(names, split):
    with pytest.raises(UsageError, match="--marker"):
        team(names, False, split)


def test_each_of_an_exercises_questions_gets_a_mark_that_only_its_answer_withdraws(client, stored):
    stored.add("c", parts=["Because.", "Why not."])
    page = client.get(f"{QUESTION}.2", follow_redirects=True).text
    assert ("Criterion 2" in page, "Criterion 1" in page) == (True, False)
    give(client, f"{QUESTION}.1", "1", "On the first.")
    assert "Give from 0 to 1 points" in give(client, f"{QUESTION}.2", "2")
    give(client, f"{QUESTION}.2", "0.5", "On the second.")
    export(stored.out)
    assert stored.grades()["c"]["total"] == "5.5"
    assert re.search("On the first.*Because.*On the second.*Why not", stored.report("c"), re.S)
    stored.grade("c", parts=["Because.", "I know now."])
    export(stored.out)
    result = stored.result("c")
    assert (list(result.marks), result.outdated_marks) == (["duel.1"], ("duel.2",))


def test_one_mark_for_all_questions_counts_until_one_gets_its_own(client, stored):
    stored.add("c", parts=["Because.", "Why not."])
    stored.mark("c", 1.5)
    # The others' results are from before the questions had a mark each.
    counts = re.findall(r"(\d of \d) marked", client.get(HOME).text)
    assert counts == ["1 of 1", "1 of 1", "0 of 2"]
    for part, total in ((1, ""), (2, "6")):
        give(client, f"{QUESTION}.{part}", "1")
        export(stored.out)
        assert stored.grades()["c"]["total"] == total


def test_a_mark_above_the_maximum_is_flagged_for_what_it_is(client, stored):
    give(client, FIRST, "2")
    edited = json.loads((stored.out / folder.MARKS).read_text())
    edited["students"]["first-id"]["duel"]["points"] = 100
    (stored.out / folder.MARKS).write_text(json.dumps(edited))
    assert "1 above the maximum" in client.get(HOME).text
    assert "mark of 100 is above the maximum" in client.get(FIRST).text


def test_a_name_that_was_hidden_in_a_comment_is_kept(client, stored):
    give(client, FIRST, "1", "Good, First Name.")
    assert (
        client.post(f"{HOME}names", data={"names": "hide", "back": "//elsewhere.example"}).location
        == HOME
    )
    assert "Good, [name].</textarea>" in client.get(FIRST).text
    assert "First Name" in client.get(FIRST.replace("secret", "other")).text
    give(client, FIRST, "2", "Very good, [name].")
    assert read_marks(stored.out).get("first-id", "duel").comment == "Very good, First Name."


def test_pages_are_served_while_a_batch_runs_and_say_so(client, stored):
    with folder.locked(stored.out):
        stored.add("late")
        assert "is using this folder" in client.get(HOME).text
    assert "0 of 3 marked" in client.get(HOME).text


@pytest.mark.parametrize("command", [Review, export])
def test_a_command_says_that_it_waits_for_a_batch(stored, command, caplog, monkeypatch):
    monkeypatch.setattr(folder, "_PATIENCE", 0)
    stored.add("a")
    waiting = threading.Thread(target=command, args=[stored.out])
    with folder.locked(stored.out):
        waiting.start()
        wait_until(lambda: "Waiting for another command" in caplog.text, 20)
        assert not (stored.out / folder.GRADES).exists()
    waiting.join()
    assert list(stored.grades()) == ["a"]
