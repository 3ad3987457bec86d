import pytest

from lessongrader.course.catalog import Course
from lessongrader.intake.fingerprint import program_of
from lessongrader.intake.script import read_script
from lessongrader.pipeline.publisher import Publisher
from lessongrader.pipeline.similarity import compare
from lessongrader.result.model import Code, ShownCell
from tests.disguises import disguised, hashes, sources_of

EXERCISES = {name: e for name, e in Course().exercises.items() if not e.settings.written_only}


def pairs(programs):
    return {(a, b.other) for a, found in compare(programs).matches.items() for b in found}


@pytest.fixture(scope="module")
def answers():
    return list(sources_of(EXERCISES["duel"]).values())


@pytest.mark.parametrize("name", EXERCISES)
def test_every_disguised_copy_is_found_and_no_independent_pair(name):
    originals = sources_of(EXERCISES[name])
    programs = {id: hashes(each) for id, each in originals.items()}
    assert not pairs(programs)
    programs |= {f"copy of {id}": hashes(disguised(each, 0)) for id, each in originals.items()}
    copies = {(id, f"copy of {id}") for id in originals}
    assert pairs(programs) == copies | {(b, a) for a, b in copies}


def test_a_copy_is_found_though_it_is_padded_and_its_figures_are_changed(answers):
    padded = disguised(answers[0], 1).replace("42", "7").replace("0.2", "0.25")
    padded += "\n" + disguised(answers[1], 2)
    assert pairs({"a": hashes(answers[0]), "b": hashes(padded), "c": hashes(answers[2])}) == {
        ("a", "b"),
        ("b", "a"),
    }


def test_the_lessons_example_counts_against_nobody(answers):
    example = hashes(answers[0])
    own = [hashes(each) for each in sources_of(EXERCISES["neuron"]).values()]
    programs = {f"only {n}": example for n in range(3)}
    programs |= {f"more {n}": example | each for n, each in enumerate(own)}
    assert not pairs(programs)
    programs |= dict.fromkeys("ab", example | hashes(answers[1]))
    assert pairs(programs) == {("a", "b"), ("b", "a")}


def test_the_starter_is_left_out_and_helpers_and_what_follows_a_syntax_error_count():
    given, own = "a = f(x, 1) + 2\n", "b = g.h(x)[3:]\n"

    def of(source, **files):
        submission = read_script("a.py", source.encode()).model_copy(update={"side_files": files})
        return {each.hash for each in program_of(submission, given, "").fingerprints}

    assert not of(given)
    assert (
        of(own) == of(f"{given}if if\n{own}") == of("import h", **{"h.py": own.encode()}) != set()
    )


@pytest.mark.parametrize("source", ["a = " + "1 + " * 3000 + "1", "a = f(0x" + "f" * 9000 + ", 1)"])
def test_extreme_code_is_no_error(source):
    assert hashes(f"{source}\nb = g.h(x)[3:]") >= hashes("b = g.h(x)[3:]") != set()


def test_a_pair_is_shown_side_by_side_to_the_instructor_alone(stored, answers, open_page):
    def add(id, source):
        cells = [ShownCell(number=1, kind="code", source=source)]
        stored.add(id, cells=cells, code=Code(digest=str(hash(source))))
        stored.mark(id, 2)

    hostile = "\nprint('</a><script>document.title = 1</script>')"
    add("original", disguised(answers[0], 1))
    add("imitation", disguised(answers[0], 2) + hostile)
    add("other", disguised(answers[1], 3))
    Publisher(stored.out).publish()
    rows = stored.grades().values()
    assert [(row["total"], row["attention"]) for row in rows] == [
        *[("6", "similar-code")] * 2,
        ("6", ""),
    ]
    assert "imitation" not in stored.report("original")
    assert stored.result("original").attention == ()

    page = open_page(stored.out / "index.html")
    page.click("text=Side by side")
    assert page.locator("h2").all_inner_texts() == ["imitation", "original"]
    page.locator(".code a", has_text="read_csv").first.click()
    assert "read_csv" in page.get_by_label("original").locator(":target").inner_text()
    assert page.locator("script").count() == 0

    add("imitation", disguised(answers[2], 4))
    Publisher(stored.out).publish()
    assert {row["attention"] for row in stored.grades().values()} == {""}
    assert not list((stored.out / "similar").iterdir())
