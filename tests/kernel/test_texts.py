"""Texts are found again after cleaning, and their tokens after padding."""

import sys

import numpy as np
import pytest

from lessongrader.course.datasets import DataSet
from lessongrader.course.settings import DataSpec
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.provenance.sent_texts import is_made_of_its_texts, pack
from lessongrader.kernel.provenance.tracker import Tracker

RANDOM = np.random.default_rng(0)
WORDS = ["".join(RANDOM.choice(list("bdgklmnprsuv"), 6)) for _ in range(60)]
TOKENS = [(2 + RANDOM.integers(60, size=RANDOM.integers(8, 20))).tolist() for _ in range(200)]
TOKENS[199] = TOKENS[0]
TEXTS = np.array([f"The {', '.join(WORDS[n - 2] for n in row)}!" for row in TOKENS], object)


@pytest.fixture
def locator(tmp_path):
    (file := tmp_path / "own.csv").touch()
    spec = DataSpec(title="own", file=file, classes=("a", "b"))
    return Locator({"own": DataSet(spec, TEXTS, np.arange(200) % 2, None)})


def assert_all_found(match):
    assert (match.dataset, match.ids.tolist()) == ("own", [*range(199), 0])
    assert np.flatnonzero(match.ambiguous).tolist() == [0, 199]


@pytest.mark.parametrize(
    "clean",
    [str, str.encode, lambda t: t.upper().replace(",", ""), lambda t: t[4:].replace(WORDS[0], "")],
    ids=["as it is", "bytes", "case and punctuation", "words dropped"],
)
def test_cleaned_texts_are_found(clean, locator):
    assert_all_found(locator.find(np.array([clean(text) for text in TEXTS], object)))


def test_other_texts_of_the_same_words_are_unmatched(locator):
    others = [" ".join(np.random.default_rng(n).choice(WORDS, 12)) for n in range(1, 50)]
    assert locator.find(np.array(others, object)).dataset is None


PADDINGS = {
    "before, start cut": lambda row: ([0] * 12 + row)[-12:],
    "after, end cut": lambda row: (row + [0] * 12)[:12],
    "after, start cut": lambda row: (row[-12:] + [0] * 12)[:12],
}


@pytest.mark.parametrize("padding", PADDINGS)
def test_tokens_are_followed_through_padding(padding, locator):
    locator.follow(TOKENS, TEXTS)
    assert_all_found(locator.find(np.array([PADDINGS[padding](row) for row in TOKENS], float)))


@pytest.mark.parametrize("as_tokens", [True, False])
def test_of_several_inputs_the_texts_name_the_rows_unless_they_differ(as_tokens, locator):
    locator.follow(TOKENS, TEXTS)
    x = np.array([PADDINGS["after, end cut"](row) for row in TOKENS]) if as_tokens else TEXTS
    lengths = np.array([[len(text) / 100] for text in TEXTS])
    rows = Tracker(locator, [lengths, x]).rows()
    assert (rows.dataset, rows.ids.tolist(), rows.scaling) == ("own", [*range(199), 0], None)
    assert Tracker(locator, [x[:100], x[100:]]).rows().dataset is None


def test_the_verifier_takes_tokens_only_for_their_own_texts(locator):
    x, data = np.array([PADDINGS["after, end cut"](row) for row in TOKENS]), locator.datasets["own"]
    ids = np.arange(200, dtype=np.int32)
    assert np.array_equal(pack(x, ids).rows(ids[::-1]), x[::-1])
    assert is_made_of_its_texts(pack(x, ids), data)
    assert not is_made_of_its_texts(pack(x[::-1], ids), data)
    assert not is_made_of_its_texts(pack(np.column_stack([x, 90 + data.y]), ids), data)


NUMBERS = {word: number for number, word in enumerate(WORDS, 2)}


def tokens_found(locator, monkeypatch, dictionary):
    monkeypatch.setattr(sys.modules["__main__"], "dictionary", dictionary, raising=False)
    return locator.find(np.array([[*row, *[0] * 20][:20] for row in TOKENS], np.float32))


@pytest.mark.parametrize(
    "dictionary",
    [NUMBERS, dict(enumerate(["<pad>", "<unk>", *WORDS])), WORDS],
    ids=["by word", "by number", "a list"],
)
def test_tokens_are_read_by_the_students_own_dictionary(dictionary, locator, monkeypatch):
    assert_all_found(tokens_found(locator, monkeypatch, dictionary))


def test_a_dictionary_that_did_not_make_the_tokens_finds_nothing(locator, monkeypatch):
    assert tokens_found(locator, monkeypatch, sorted(WORDS)).dataset is None
