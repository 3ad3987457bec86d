import re

import pytest

from lessongrader.report.classroom import render_index
from lessongrader.report.student import render
from lessongrader.result.row import Row


@pytest.fixture
def show(open_page, tmp_path):
    def write_and_open(html):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        return open_page(path)

    return write_and_open


def roster(page):
    return page.locator("#roster tbody th:visible").all_inner_texts()


def test_a_report_shows_its_score_charts_and_images(result, show):
    page = show(render(result))
    assert page.inner_text("#score") == "4 / 10"
    assert page.locator(".chart > svg:visible").count() == 6
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [28] * 9


def test_a_link_leads_to_the_students_own_line(result, show):
    page = show(render(result))
    page.click("#first .source a")
    assert page.inner_text(":target").startswith("history = model.fit(")


def test_print_unfolds_the_passed_checks(result, show):
    page = show(render(result))
    folded = page.locator("#check-1").bounding_box()["height"]
    page.emulate_media(media="print")
    assert page.locator("#check-1").bounding_box()["height"] > 2 * folded


def test_hostile_text_neither_runs_nor_widens_a_phone_page(hostile, show):
    for html in (render(hostile), render_index([Row.of(hostile)])):
        page = show(html)
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.title() != "ran"
        assert page.locator("h1").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const broken = [], range = document.createRange();
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest("svg")) continue;
    for (const word of node.data.matchAll(/[A-Za-z]{2,}/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


def test_no_word_is_broken_on_a_phone(result, show):
    first = result.exercises[0].model_copy(
        update={"title": "Backpropagation", "score": 10.25, "max_score": 100}
    )
    page = show(render(result.model_copy(update={"exercises": (first,)})))
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate(BROKEN_WORDS) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_chart_text_stands_out_in_each_theme(result, show, scheme):
    page = show(render(result))
    page.emulate_media(color_scheme=scheme)

    def brightness(selector, rule):
        colour = page.eval_on_selector(selector, f"each => getComputedStyle(each).{rule}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    paper = brightness("body", "backgroundColor")
    assert (paper < 64) == (scheme == "dark")
    assert abs(brightness(".chart text:not(.label)", "fill") - paper) > 120


def test_the_policy_stops_a_script_that_got_past_escaping(result, rows, browser):
    planted = "<script>document.title = 'ran'</script></main>"
    with browser.new_context() as context:
        for html in (render(result), render_index(rows)):
            page = context.new_page()
            page.set_content(html.replace("</main>", planted))
            assert page.title().startswith("Your first network")


def test_the_roster_sorts_by_number_with_the_ungraded_last(rows, show):
    page = show(render_index(rows))
    assert page.locator(".chart > svg").is_visible()
    page.get_by_role("button", name="Score").click()
    assert roster(page) == ["student-01", "student-03", "student-02"]
    page.get_by_role("button", name="Score").click()
    assert roster(page) == ["student-03", "student-01", "student-02"]


def test_the_roster_is_searched_by_student_and_by_note(rows, show):
    page = show(render_index([*rows, rows[2].model_copy(update={"student": "élève-04"})]))
    page.get_by_role("searchbox").fill("ELEVE")
    assert roster(page) == ["élève-04"]
    page.get_by_role("searchbox").fill("pdf")
    assert roster(page) == ["student-02"]
    assert page.inner_text("output") == "1 of 4"


def test_the_roster_links_to_a_report_whatever_the_id(result, show, tmp_path):
    odd = result.model_copy(update={"student": "学生 #1?50%"})
    folder = tmp_path / "students" / odd.student
    folder.mkdir(parents=True)
    (folder / "report.html").write_text(render(odd), encoding="utf-8")
    page = show(render_index([Row.of(odd)]))
    page.click("#roster tbody a")
    assert page.inner_text("#score") == "4 / 10"


def test_back_from_a_report_finds_the_roster_sorted_and_searched(result, rows, show, tmp_path):
    (tmp_path / "students/student-03").mkdir(parents=True)
    (tmp_path / "students/student-03/report.html").write_text(render(result), encoding="utf-8")
    page = show(render_index([*rows, rows[2].model_copy(update={"student": "other"})]))
    page.get_by_role("button", name="Score").dblclick()
    page.get_by_role("searchbox").fill("student")
    page.click("#roster tbody a:visible")
    page.wait_for_selector("#score")
    page.go_back()
    assert roster(page) == ["student-03", "student-01", "student-02"]
    assert page.get_by_role("searchbox").input_value() == "student"
    assert page.inner_text("output") == "3 of 4"


def test_a_note_has_the_width_of_a_phone(rows, show):
    page = show(render_index(rows))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator("#roster td", has_text="PDF").bounding_box()["width"] > 300
