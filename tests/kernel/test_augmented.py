"""The images that inputs were augmented from are found, and other images match nothing."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from lessongrader.course.datasets import DataSet, load_all
from lessongrader.course.settings import DataSpec
from lessongrader.kernel.provenance import unmatched
from lessongrader.kernel.provenance.augmented import AugmentedIndex
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.provenance.tracker import Tracker


def boxes(random):
    """Alike in all but their colour and their grain."""
    is_box = np.abs(np.mgrid[:28, :28] - 13.5).max(axis=0) < random.uniform(6, 9)
    return random.normal(50 + is_box[..., None] * random.uniform(100, 190, 3), 15)


def strokes(random):
    """On a flat background, as digits are."""
    field = ndimage.gaussian_filter(random.normal(size=(16, 16)), 1.5)
    return np.pad(ndimage.gaussian_filter(255.0 * (field > 0.05), 0.6), 6)


def images(draw, seed, count=200):
    random = np.random.default_rng(seed)
    return np.array([draw(random) for _ in range(count)]).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module", params=[boxes, strokes])
def draw(request):
    return request.param


@pytest.fixture(scope="module")
def data(draw, tmp_path_factory):
    (file := tmp_path_factory.mktemp("data") / "own.npz").touch()
    spec = DataSpec(title="own", file=file, classes=("a", "b"))
    return DataSet(spec, images(draw, 0), np.arange(200) % 2, 150)


@pytest.fixture(scope="module")
def index(data):
    return AugmentedIndex(data, np.atleast_3d(data.x[0]).shape[2])


def padded_and_cropped(image, random):
    down, across = random.integers(0, 7, 2)
    return np.pad(np.atleast_3d(image), ((3, 3), (3, 3), (0, 0)))[down:, across:][:28, :28]


CHANGES = {
    "flipped and turned": lambda image, r: np.rot90(image[::-1], r.integers(4)),
    "rolled": lambda image, r: np.roll(image, r.integers(-3, 4, 2), (0, 1)),
    "padded and cropped": padded_and_cropped,
    "rotated": lambda image, r: ndimage.rotate(image, r.uniform(-20, 20), reshape=False),
    "zoomed": lambda image, _: Image.fromarray(image).resize((32, 32), box=(2, 1, 26, 25)),
    "brighter and noisy": lambda image, r: r.normal(image * r.uniform(0.7, 1.3) + 20, 10),
}


@pytest.mark.parametrize("change", CHANGES)
def test_most_sources_are_found_and_none_is_wrong(change, data, index):
    random = np.random.default_rng(1)
    x = np.array([np.atleast_3d(CHANGES[change](image, random)) / 255 for image in data.x[:10]])
    found = index.find(x)
    assert ((found == np.arange(10)) | (found == -1)).all()
    assert (found >= 0).sum() >= 6


def test_an_image_with_a_mirrored_copy_has_no_one_source(data):
    doubled = DataSet(data.spec, np.concatenate([data.x[:50], data.x[:50, ::-1]]), data.y[:100], 50)
    x = np.array([np.atleast_3d(np.roll(image, 1, 0)) for image in data.x[:10]])
    assert (AugmentedIndex(doubled, x.shape[3]).find(x) == -1).all()


def traced(data, x, y):
    tracker = Tracker(Locator({"own": data}), x, y)
    return tracker.with_sources(tracker.rows())


def test_flat_inputs_are_traced_with_their_labels(data):
    x = np.roll(data.x[100:140], 2, axis=1)[:, :, ::-1].reshape(40, -1) / 255
    rows = traced(data, x, np.arange(100, 140))
    assert (rows.dataset, rows.scaling) == ("own", None)
    assert len(rows.sources.ids) >= 30
    assert rows.sources.ids.tolist() == rows.sources.targets.tolist()


@pytest.mark.parametrize(("first", "searched"), [(149, 32), (150, 64)])
def test_one_match_on_a_test_row_makes_the_search_go_on(first, searched, data, monkeypatch):
    monkeypatch.setattr(unmatched, "_ENOUGH", 20)
    ids, sample = [first, *range(62), 151], unmatched.Sample()
    sample.add(np.roll(data.x[ids], 2, axis=1) / 255, -np.arange(1, 65))
    assert unmatched.SourceSearch().find(sample, {"own": data}).rows.tolist() == ids[:searched]


def test_a_match_on_a_test_row_counts_only_if_a_thorough_search_agrees(data, monkeypatch):
    find = AugmentedIndex.find

    def errs_when_quick(index, x, thorough=False):
        rows = find(index, x, thorough)
        return rows if thorough else np.where(rows < 3, data.test_start, rows)

    monkeypatch.setattr(AugmentedIndex, "find", errs_when_quick)
    sources = traced(data, np.roll(data.x[:32], 2, axis=1) / 255, np.arange(32)).sources
    assert sorted(sources.ids) == sorted(sources.targets) == list(range(32))


def test_shuffled_channels_are_traced(tmp_path):
    (file := tmp_path / "own.npz").touch()
    data = DataSet(DataSpec(title="own", file=file), images(boxes, 0), np.arange(200), 150)
    x = np.roll(data.x[:32], (1, 1), axis=(1, 3)) / 255
    sources = traced(data, x, np.arange(32)).sources
    assert len(sources.ids) >= 24
    assert sources.ids.tolist() == sources.targets.tolist()


def test_files_that_were_shrunk_and_then_rotated_are_traced(tmp_path):
    (folder := tmp_path / "box").mkdir()
    for n, image in enumerate(images(boxes, 0, 100)):
        side = 28 - n % 7
        Image.fromarray(image[:side, :side]).save(folder / f"{n:02}.png")
    data = load_all({"own": DataSpec(title="own", file=tmp_path, classes=("box", "ring"))})["own"]
    small = (each.open().convert("L").resize((20, 20)) for each in data.pictures[:32])
    x = np.array([each.rotate(7, Image.Resampling.BILINEAR, fillcolor=50) for each in small])
    sources = traced(data, x / 255, np.arange(32)).sources
    assert len(sources.ids) >= 20
    assert sources.ids.tolist() == sources.targets.tolist()


def test_other_images_of_the_same_kind_have_no_sources(data, draw):
    rows = traced(data, images(draw, 1, 40) / 255, None)
    assert (rows.dataset, rows.sources) == (None, None)


def test_rows_that_are_found_exactly_start_no_search(data, monkeypatch):
    monkeypatch.delattr(unmatched, "AugmentedIndex")
    assert traced(data, data.x / 255, data.y).ids.tolist() == list(range(200))
