"""Marking as a person does it: by keys and mouse, in Chromium, against a real server."""

import re
import threading
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import read_marks
from lessongrader.result.model import Problem, ShownCell
from lessongrader.review.routes import create
from lessongrader.review.state import Review, handle_of
from lessongrader.review.team import team


class Site(ExitStack):
    """A review with two markers, on 127.0.0.1."""

    def __init__(self, out, context):
        super().__init__()
        self._out, self._context, self.port = out, context, 0

    def start(self, hide_names=False):
        self.markers = team(["lead", "assistant"], hide_names, None)
        review = self.enter_context(closing(Review(self._out)))
        server = make_server("127.0.0.1", self.port, create(review, self.markers), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.callback(server.shutdown)
        self.port = server.port
        return self

    def open(self, path="questions/duel", marker=0, **viewport):
        page = self._context.new_page()
        if viewport:
            page.set_viewport_size(viewport)
        page.goto(f"http://127.0.0.1:{self.port}/{self.markers[marker].token}/{path}")
        return page


@pytest.fixture
def site(stored, browser):
    for id in "abcd":
        stored.add(id)
    faults = []
    with browser.new_context() as context, Site(stored.out, context) as site:
        context.on("weberror", lambda error: faults.append(error.error))
        yield site
    assert not faults


@pytest.fixture
def page(site, stored):
    """At the answer of `c`, with two comments to reuse."""
    stored.mark("a", 1.5, comment="Thin.")
    stored.mark("b", 0.5, comment="Wrong.")
    return site.start().open()


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, selector):
    with page.expect_navigation():
        page.click(selector)


def stored_marks(stored, target="duel"):
    students = read_marks(stored.out).students
    return {
        id: (own[target].points, own[target].comment)
        for id, own in students.items()
        if target in own
    }


def test_two_markers_at_once_mark_each_answer_once(site, stored):
    site.start()
    pages = [site.open(marker=0), site.open(marker=1)]
    seen = []
    for page in pages * 2:
        seen.append(page.inner_text("#who"))
        page.keyboard.type("2")
        press(page, "Enter")
    assert seen == ["a", "b", "c", "d"]
    markers = [own["duel"].marker for own in read_marks(stored.out).students.values()]
    assert markers == ["lead", "assistant"] * 2


def test_a_stale_tab_is_told_of_the_mark_and_replaces_it_only_when_asked_again(site, stored):
    first, second = site.start().open(), site.open()
    first.keyboard.type("2")
    press(first, "Enter")
    second.keyboard.type("1")
    second.keyboard.press("Tab")
    second.keyboard.type("Mine.")
    second.keyboard.press("Control+Enter")
    expect(second.get_by_role("alert")).to_contain_text("Another tab of yours has given 2 points")
    assert stored_marks(stored) == {"a": (2, "")}
    click(second, "text=Save and go on")
    assert stored_marks(stored) == {"a": (1, "Mine.")}


@pytest.mark.parametrize("by_mouse", [False, True])
def test_a_number_typed_after_a_reused_comment_replaces_its_points(page, stored, by_mouse):
    if by_mouse:
        page.click("[name=points]")
        page.click("[data-comment='Thin.']")
        page.click("[name=points]")
    page.keyboard.type("2" if by_mouse else "a2")
    press(page, "Enter")
    assert stored_marks(stored)["c"] == (2, "Thin.")
    click(page, "text=Change every answer that has it")
    assert stored_marks(stored)["a"] == (2, "Thin.")


def test_a_second_comment_replaces_the_first_and_its_points_but_not_typed_words(page, stored):
    page.keyboard.type("cSee me.")
    page.keyboard.press("Escape")
    page.keyboard.type("as")
    press(page, "Enter")
    assert stored_marks(stored)["c"] == (0.5, "See me.\nWrong.")


def test_a_comment_keeps_its_key_when_an_old_mark_is_saved_again(page, site):
    def keys():
        page.reload()
        return page.locator("[data-comment]").all_inner_texts()

    old = site.open(f"questions/duel/{handle_of('a')}")
    old.keyboard.type("1")
    press(old, "Enter")
    assert keys() == ["a 1 Thin.", "s 0.5 Wrong."]
    old = site.open(f"questions/duel/{handle_of('a')}")
    old.fill("#comment", "Vague.")
    press(old, "Control+Enter")
    assert keys() == ["s 0.5 Wrong.", "d 1 Vague."]


def test_words_typed_into_points_fire_no_shortcut_and_no_key_shows_names(site, stored):
    stored.mark("a", 1, comment="Thin.")
    page = site.start(hide_names=True).open()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.keyboard.type("h1 half a mark, though quite jumbled")
    assert page.input_value("[name=points]") == "1 half a mark, though quite jumbled"
    assert (page.input_value("#comment"), requests) == ("", [])
    assert site.markers[0].hide_names


def test_a_refusal_keeps_the_comment_and_back_still_works(page, stored):
    page.keyboard.type("7")
    page.keyboard.press("Tab")
    page.keyboard.type("Kept.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give from 0 to 2 points")
    page.keyboard.type("2")
    press(page, "Enter")
    assert stored_marks(stored)["c"] == (2, "Kept.")
    page.go_back()
    expect(page.locator("#who")).to_have_text("c")
    expect(page.locator("[name=points]")).to_have_value("2")


def test_a_tab_from_before_a_restart_says_so_and_keeps_what_was_typed(page, site, stored):
    page.keyboard.type("2")
    page.keyboard.press("Tab")
    page.keyboard.type("Kept.")
    site.close()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    site.start()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("new at each start")
    assert page.input_value("#comment") == "Kept."
    assert "c" not in stored_marks(stored)
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert "Open the one that `lessongrader review` printed last" in page.inner_text("main")


def test_on_a_tablet_the_page_opens_at_the_students_answer(site, stored):
    stored.grade("a", answer="Trees win.\n\n" * 80)
    page = site.start().open(width=768, height=1024)
    expect(page.locator("#written p").first).to_be_in_viewport()
    assert page.evaluate("scrollY") == 0


def test_a_mark_can_be_given_undone_and_restored_by_mouse(page, stored):
    page.click(".choices >> text='1.5'")
    click(page, "text=Save and go on")
    assert "Stored 1.5 of 2 for c" in page.inner_text("#notice")
    click(page, "#undo button")
    assert (page.inner_text("#who"), "c" in stored_marks(stored)) == ("c", False)
    page.click(".history summary")
    page.click("text=Use again")
    press(page, "Enter")
    assert stored_marks(stored)["c"] == (1.5, "")
    press(page, "Control+z")
    assert "c" not in stored_marks(stored)


def test_an_override_is_confirmed_with_the_new_total(page, site):
    page = site.open(f"checks/{handle_of('a')}", width=800, height=250)
    page.click(".failed summary")
    page.click(".failed .choices >> text='2'")
    page.keyboard.type("Seen in the code.")
    press(page, "Enter")
    assert "Stored 2 of 2 for a, “B”" in page.inner_text("#notice")
    assert "7.5 of 8 in all" in page.inner_text("#sum")
    expect(page.locator("#notice")).to_be_in_viewport()


def test_the_rest_of_the_prose_is_one_key_away(site, stored):
    stored.add("e", parts=["The first.", "The second."])
    page = site.start().open("questions/duel.2")
    assert "The first." not in page.inner_text("main")
    page.keyboard.press("p")
    assert "The first." in page.inner_text("#rest")


def test_hiding_names_in_a_second_tab_does_not_show_them(site):
    first, second = site.start().open(""), site.open("")
    press(first, "h")
    press(second, "h")
    assert re.fullmatch(r"(Student \w+\s*){4}", second.inner_text("#everyone ul"))


def test_no_page_or_address_holds_a_name_while_names_are_hidden(site, stored):
    signed = "Quux, Zorblat (77001234) wrote this in zq_final.py"
    stored.add(
        "Zorblat_Quux_77001234",
        "moodle",
        "77001234",
        "Zorblat Quux",
        answer=signed,
        second="undecided",
        file="zq_final.py",
        notes=["Not run: zorblat_draft.py."],
        errors=[Problem(kind="exception", message="No such file: /home/zorblat.quux/x.csv")],
        cells=[ShownCell(number=1, kind="code", source=f"# {signed}")],
    )
    stored.mark("Zorblat_Quux_77001234", 1, comment="Well done, Zorblat Quux.")
    stored.grade("Zorblat_Quux_77001234", answer=f"{signed}, again.", file="zq_final.py")
    cause = Problem(kind="file", message="vfrob hw.pdf: A PDF cannot be run.")
    stored.add("Vim_Frob", status="ungradable", score=None, checks=(), exercises=(), errors=[cause])
    stored.add("Wug_Blick")
    page = site.start(hide_names=True).open("")
    (folder.of_student(stored.out, "Wug_Blick") / folder.RESULT).write_text("damaged")
    home, found = page.url, {}
    waiting = [home]
    while waiting:
        if (address := waiting.pop()) not in found:
            found[address] = page.request.get(address).text()
            links = re.findall(r'href="/[\w-]+/(.*?)"', found[address])
            waiting += [home + link.replace("&amp;", "&") for link in links]
    everything = " ".join([*found, *found.values()]).replace(site.markers[0].token, "")
    assert all(words in everything for words in ("wrote this", "Not graded", "could not be read"))
    assert not re.findall("(?i)zorblat|quux|77001234|zq_final|frob|blick", everything)


def test_one_decision_settles_a_group(site, stored):
    error = Problem(kind="exception", message="ModuleNotFoundError: No module named 'jax'")
    for id in "abc":
        stored.grade(id, errors=[error], attention=["environment"])
    page = site.start().open("")
    page.click("#groups a")
    page.get_by_label("Points for Duel: B").fill("2")
    page.get_by_role("checkbox", name="c").uncheck()
    page.click("text=Give these points")
    expect(page.get_by_role("alert")).to_contain_text("a reason")
    page.get_by_label("Reason").fill("The grader lacks jax.")
    page.click("text=Give these points")
    expect(page.locator("#notice")).to_contain_text("Stored 2 overrides for 2 students")
    expect(page.locator("#groups")).to_contain_text("1 student")
    assert [row["override_points"] for row in stored.grades().values()] == ["2", "2", "0", "0"]
