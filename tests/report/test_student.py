import subprocess
import sys

from lessongrader.report.listing import Listing
from lessongrader.report.prose import markdown
from lessongrader.report.student import render
from lessongrader.report.text import plain
from lessongrader.result.marking import Mark
from lessongrader.result.model import Located, ShownCell, Status


def test_the_page_opens_with_the_scores_and_then_the_first_fix(result, parse):
    opening = parse(render(result)).text.partition("See the check")[0]
    parts = ["4 / 10", "Fashion-MNIST 2 / 5", "Fix this first", "not scaled", "cell 2, line 5"]
    places = [opening.index(part) for part in parts]
    assert places == sorted(places)


def test_a_check_gives_its_outcome_measurement_reason_and_hint(result, parse):
    text = parse(render(result)).text
    assert "✗ The pixels are scaled. Not met 0 / 2" in text
    assert "test accuracy: 0.8512 ✗ not accepted · needs 0.865 to 0.9" in text
    assert "Why it matters. Large inputs" in text
    assert "What to try. Train for longer." in text


def test_a_charged_mistake_is_told_by_its_check_and_the_rest_are_advice(result, parse):
    body = parse(render(result)).text.partition("See the check")[2]
    assert body.count("pixels from 0 to 255") == 1
    assert "Advice no points lost Training went on too long" in body


def test_undecided_and_unverified_checks_are_explained(result, parse):
    text = parse(render(result)).text
    assert "These points are not lost" in text
    assert "Undecided 0" not in text
    assert "rests on the predictions of your own run" in text


def test_the_answer_stands_with_its_question_and_figures_but_no_rubric(result, parse):
    answer = parse(render(result)).text.split("Written answer 3 points, pending a mark")[1]
    for part in ("Why is the accuracy lower", "share an outline", "109,386"):
        assert part in answer
    assert "look alike" not in answer


def test_the_rubric_is_shown_once_the_answer_is_marked(result, parse):
    mark = Mark(points=1, basis="", given="2027-01-01T00:00:00Z")
    marked = result.model_copy(update={"marks": {result.exercises[0].name: mark}})
    assert "look alike" in parse(render(marked)).text


def test_a_missing_score_is_never_a_zero(result, ungradable, parse):
    assert "Not graded This is not a zero." in parse(render(ungradable)).text
    assert "The file is a PDF." in parse(render(ungradable)).text
    broken = result.model_copy(update={"status": Status.GRADER_ERROR, "score": None})
    text = parse(render(broken)).text
    assert "The grader failed" in text
    assert "2 / 5" not in text


def test_a_script_has_lines_but_no_cells(result, parse):
    text = parse(render(result.model_copy(update={"file_kind": "script"}))).text
    assert "Your line 5" in text
    assert "cell 2" not in text.lower()


def test_every_link_lands_even_when_a_place_is_not_in_the_file(result, parse):
    places = [{"cell": 2, "line": 99}, {"cell": 99, "line": 1}, {"cell": 2, "line": 0}]
    strays = tuple(result.checks[0].model_copy(update=place) for place in places)
    page = parse(render(result.model_copy(update={"checks": result.checks + strays})))
    assert "#cell-2-line-5" in page.values("href")
    assert {link.removeprefix("#") for link in page.values("href")} <= set(page.values("id"))


def test_lines_are_numbered_as_python_numbers_them():
    source = '\n\ntext = """a\r\nb"""\x0c\rwanted = 1\n'
    listing = Listing([ShownCell(number=1, kind="code", source=source)])
    assert listing.excerpt(Located(cell=1, line=5))[-1].html.striptags() == "wanted = 1"


def test_code_too_large_to_highlight_is_still_shown_and_escaped():
    cell = ShownCell(number=1, kind="code", source="'<b>'" * 50_000)
    (line,) = Listing([cell]).lines(cell)
    assert "<" not in line.html
    assert line.html.count("&lt;b&gt;") == 50_000


def test_markdown_keeps_its_form_and_its_words_but_no_link_or_heading(parse):
    page = parse(markdown("# Why\n\n*a* <b>x [see](there) ![i](data:image/png;base64,AA)"))
    assert set(page.tags()) == {"p", "strong", "em"}
    assert page.text == "Why a <b>x [see](there) [image not shown]"


def test_hostile_text_adds_no_element_handler_or_address(hostile, parse):
    html = render(hostile)
    page = parse(html)
    assert "<script>document.title='ran'</script>" in page.text
    assert ("script" not in page.tags(), page.tags().count("style")) == (True, 1)
    assert not page.values("onerror") + page.values("onload") + page.values("style")
    assert all(link.startswith("#") for link in page.values("href"))
    assert all(src.startswith("data:image/png;base64,iVBOR") for src in page.values("src"))
    assert html == plain(html)
    assert "1337" not in page.text


def test_warming_loads_every_template_and_no_heavy_library(result):
    program = """
import sys
from lessongrader.report import student
from lessongrader.result.marking import Mark
from lessongrader.result.model import Result
result = Result.model_validate_json(sys.stdin.read())
student.warm()
opened = []
sys.addaudithook(lambda event, args: opened.append(args[0]) if event == "open" else None)
student.render(result)
print(opened, {"matplotlib", "tensorflow", "pandas"} & set(sys.modules))
"""
    run = subprocess.run(
        [sys.executable, "-c", program],
        input=result.model_dump_json(),
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout.strip() == "[] set()"
