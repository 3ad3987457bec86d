"""The cache, and what a grade may and may not depend on."""

import shutil

import pytest

from lessongrader import bundled


@pytest.fixture(scope="module")
def source(reference):
    return reference("duel").replace("MAX_EPOCHS = 200", "MAX_EPOCHS = 29")


@pytest.fixture(scope="module")
def first(grade_class, source):
    files = {"a.py": source, "b.py": source.replace("SEED = 42", "SEED = 1")}
    return grade_class(files, "duel", jobs=2)


def verdicts(result):
    return [(c.id, c.outcome, c.points, c.measurements) for c in result.checks]


def test_prose_is_regraded_from_the_cache_with_lines_that_follow_it(first, grade_class, source):
    edited = "# A new first line.\n" + source.replace("SEED = 42", "SEED = 42  # my seed")
    again = grade_class(
        {"a.py": edited + "# And one more thought, long enough to be prose.\n"}, "duel"
    )["a"]
    assert (first["a"].from_cache, again.from_cache) == (False, True)
    assert verdicts(again) == verdicts(first["a"])
    assert again.checks[0].line == first["a"].checks[0].line + 1
    assert "one more thought" in again.exercises[0].answer.passages[-1].text


def test_jobs_order_and_acceleration_change_no_figure(first, grade_class, source):
    files = {"b.py": source, "a.py": source.replace("SEED = 42", "SEED = 1")}
    swapped = grade_class(files, "duel", jobs=1, accelerate=False)
    assert not swapped["a"].from_cache
    assert verdicts(swapped["b"]) == verdicts(first["a"]) != verdicts(first["b"])
    assert verdicts(swapped["a"]) == verdicts(first["b"])


@pytest.mark.parametrize(
    ("old", "new", "status", "score"),
    [
        ("points=2", "points=3", "graded", 12),
        ("run.require_timed()", "run.no_such_thing", "grader-error", None),
        ("test_", "not_a_test_", "grader-error", None),
        ("BOTH = [NETWORK", "BOTH = [undefined", "grader-error", None),
    ],
)
def test_changed_checks_regrade_from_the_cache_and_bugs_are_the_graders(
    first, grade_class, source, tmp_path, old, new, status, score
):
    course = tmp_path / "ML [2026]"
    shutil.copytree(bundled.ROOT / "exercises", course / "exercises")
    (course / "fixtures").symlink_to(bundled.ROOT / "fixtures")
    (course / "pytest.ini").write_text("[pytest]\naddopts = -k nothing\n")
    checks = course / "exercises/deep_learning/duel/checks.py"
    assert old in checks.read_text()
    checks.write_text(checks.read_text().replace(old, new))
    result = grade_class({"a.py": source}, "duel", course=course)["a"]
    assert (result.status, result.score, result.from_cache) == (status, score, True)
