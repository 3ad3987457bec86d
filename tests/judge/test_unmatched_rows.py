"""What inputs that are no row of a data set prove, with and without a sample of their sources."""

from pathlib import Path

import numpy as np
import pytest

from lessongrader.course.datasets import DataSet
from lessongrader.course.settings import DataSpec
from lessongrader.evidence import records
from lessongrader.evidence.collected import Evidence
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs
from lessongrader.judge.verdict import CURRENT, Sheet, Stop, Tally, Undecided, avoid

SPEC = DataSpec(title="own", file=Path("own"), classes=("a", "b"))
LABELS = np.arange(1000) % 2
IMAGES = DataSet(SPEC, np.zeros((1000, 8, 8), np.uint8), LABELS, 800)
UNSPLIT = DataSet(SPEC, IMAGES.x, LABELS, None)
TABLE = DataSet(SPEC, np.zeros((1000, 4)), LABELS, None)
TRAIN, HELD, TEST = np.split(np.arange(1000), [700, 800])
UNMATCHED = -np.arange(1, 3001)
FAIR = TRAIN[::5]  # a sample of the sources of an honest training


@pytest.fixture(autouse=True)
def in_a_check():
    token = CURRENT.set(Tally(Sheet()))
    yield
    CURRENT.reset(token)


def rows(ids, sources=None, targets=None):
    ids = np.asarray(ids, np.int32)
    if sources is not None:
        sources = records.Sources(ids=np.asarray(sources, np.int32), targets=targets)
    dataset = "own" if sources or ids.max() >= 0 else None
    spread = records.Spread(low=0, high=1, typical=0.5)
    return records.Rows(
        dataset=dataset, ids=ids, shape=(8, 8), scaling=None, spread=spread, sources=sources
    )


def trained(train, held=None, tests=None, data=IMAGES, loads=False, how="fit"):
    def use(given):
        return records.Use(weights="end", rows=given, output="probabilities")

    training = records.Training(
        how=how,
        examples=len(train.ids),
        model=0,
        architecture=records.Model(framework="keras"),
        train=train,
        validation=use(held or rows(HELD)),
        end="end",
        history={"loss": (1.0,)},
    )
    scorings = [records.Scoring(how="predict", model=0, use=use(s)) for s in tests or [rows(TEST)]]
    events = [records.Load(dataset="own")] * loads + [training, *scorings]
    return find_runs(Context(Evidence(records=events), {"own": data}))


def verdict(runs):
    try:
        run = runs.pick(data="own")
        avoid(run, "test-in-training", "test-as-validation", "no-validation", "test-not-evaluated")
        run.require_data("own")
    except Stop as stop:
        return "undecided" if isinstance(stop, Undecided) else stop.finding.id
    return "passed"


@pytest.mark.parametrize("data", [IMAGES, UNSPLIT], ids=["given split", "own split"])
@pytest.mark.parametrize(
    ("strays", "expected"),
    [
        ([], "passed"),
        ([*TEST[:1], *HELD[:4]], "passed"),
        (TEST[:10], "undecided"),
        (TEST[::5], "test-in-training"),
        (HELD[::5], "no-validation"),
    ],
    ids=["none", "a few errors", "too many for errors", "the test rows", "the validation rows"],
)
def test_only_many_matches_prove_a_leak(strays, expected, data):
    assert verdict(trained(rows(UNMATCHED, [*FAIR, *strays]), data=data)) == expected


@pytest.mark.parametrize(("data", "expected"), [(IMAGES, "undecided"), (UNSPLIT, "passed")])
@pytest.mark.parametrize("count", [2, 4])
def test_a_few_matches_cast_doubt_only_on_test_rows_that_the_search_confirms(count, data, expected):
    assert verdict(trained(rows(UNMATCHED, [*FAIR, *TEST[:count]]), data=data)) == expected


@pytest.mark.parametrize("batches", [1, 20])
def test_training_rows_that_the_test_line_scores_too_are_no_leak(batches):
    tests = [rows(ids) for part in (TRAIN, TEST) for ids in np.array_split(part, batches)]
    assert verdict(trained(rows(UNMATCHED, FAIR), tests=tests, data=UNSPLIT)) == "passed"


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ([*HELD, *TEST[:3], *TRAIN[:3]], "passed"),
        (TEST[::2], "test-as-validation"),
        (FAIR, "no-validation"),
    ],
)
def test_augmented_validation_images_are_judged_by_their_sources(sources, expected):
    assert verdict(trained(rows(TRAIN), held=rows(UNMATCHED[:200], sources))) == expected


def test_classes_in_the_students_own_order_are_read_from_the_sources():
    (run,) = trained(rows(UNMATCHED, FAIR, 1 - LABELS[FAIR]))
    assert run.classes.tolist() == [1, 0]


@pytest.mark.parametrize(("count", "expected"), [(800, "passed"), (1000, "undecided")])
def test_among_equal_rows_only_their_number_can_show_a_leak(count, expected):
    def equal(ids):
        return rows(ids).model_copy(update={"ambiguous": np.unique(ids).astype(np.int32)})

    ids = np.arange(1000) % 50
    train, held, test = equal(ids[: count - 100]), equal(ids[:100]), equal(ids[:200])
    assert verdict(trained(train, held, [test], data=TABLE)) == expected


def test_images_of_unknown_source_beside_known_ones_may_be_a_leak():
    assert verdict(trained(rows([*TRAIN, *UNMATCHED[:200]]))) == "undecided"


@pytest.mark.parametrize("data", [IMAGES, TABLE], ids=["images", "table"])
class TestUnmatchedRows:
    UNKNOWN = {"held": rows(UNMATCHED[:100] - 5000), "tests": [rows(UNMATCHED[:200] - 9000)]}

    def test_are_undecided_if_the_model_is_scored_on_the_data_set(self, data):
        assert verdict(trained(rows(UNMATCHED), data=data)) == "undecided"

    def test_are_undecided_if_the_file_reads_the_data_set(self, data):
        assert (
            verdict(trained(rows(UNMATCHED), data=data, loads=True, **self.UNKNOWN)) == "undecided"
        )

    def test_are_other_data_if_the_file_never_touches_it(self, data):
        (run,) = trained(rows(UNMATCHED), data=data, **self.UNKNOWN)
        with pytest.raises(Stop, match="was not trained on own"):
            run.require_data("own")

    def test_may_be_the_test_rows_if_they_are_scored(self, data):
        assert (
            verdict(trained(rows(TRAIN), tests=[rows(UNMATCHED[:200])], data=data)) == "undecided"
        )


@pytest.mark.parametrize(("sources", "passes"), [(FAIR, 3000 / 700), (None, 3000 / 800)])
def test_a_loop_that_shows_ever_new_forms_still_makes_several_epochs(sources, passes):
    (run,) = trained(rows(UNMATCHED, sources), how="loop")
    assert run.epochs == round(passes)
