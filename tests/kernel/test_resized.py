"""Images are found again after resizing, and after decoding by another library."""

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from scipy.ndimage import gaussian_filter, zoom

from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.course.settings import DataSpec
from lessongrader.kernel.provenance.locator import Locator


def photo(random):
    size = random.integers(50, 90, 2)
    smooth = gaussian_filter(random.random((*size, 3)), (3, 3, 0.6)) + 0.02 * random.random(
        (*size, 1)
    )
    return Image.fromarray(((smooth - smooth.min()) / np.ptp(smooth) * 255).astype(np.uint8))


@pytest.fixture(scope="module", params=["png", "jpg"])
def pets(request, tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("pets"), np.random.default_rng(0)
    for n in range(60):
        (place := folder / ("cat", "dog")[n % 2]).mkdir(exist_ok=True)
        photo(random).save(place / f"{n}.{request.param}")
    return load_all({"pets": DataSpec(title="pets", file=folder, classes=("cat", "dog"))})


def by_tensorflow(picture, **options):
    return tf.image.resize(tf.io.decode_image(picture.content, 3), (40, 32), **options).numpy()


def by_scipy(picture, order):
    image = np.array(picture.open(), float)
    return zoom(image, (18 / len(image), 20 / image.shape[1], 1), order=order, mode="mirror")


READERS = {
    "standardised": lambda picture: tf.image.per_image_standardization(by_tensorflow(picture)),
    "zoomed, nearest": lambda picture: by_scipy(picture, 0),
    "zoomed, linear": lambda picture: by_scipy(picture, 1),
    "zoomed, cubic": lambda picture: by_scipy(picture, 3),
    "tensorflow": lambda picture: by_tensorflow(picture) / 127.5 - 1,
    "nearest": lambda picture: by_tensorflow(picture, method="nearest"),
    "nearest, by Pillow": lambda picture: np.array(picture.open().resize((24, 24), 0)),
    "as for VGG": lambda picture: by_tensorflow(picture)[..., ::-1] - [103.9, 116.8, 123.7],
    "pillow": lambda picture: np.array(picture.open().resize((96, 96))) / 255,
    "grey": lambda picture: np.array(picture.open().convert("L").resize((28, 28))) / 255,
}


@pytest.mark.parametrize("reader", READERS)
def test_files_of_any_size_are_found_and_replayed(reader, pets):
    locator, rows = Locator(pets), np.random.default_rng(0).permutation(60)[:40]
    x = np.array([READERS[reader](pets["pets"].pictures[row]) for row in rows], np.float32)
    name, ids, ambiguous = locator.find(x)
    assert (name, ids.tolist(), ambiguous.any()) == ("pets", rows.tolist(), False)
    scaling = locator.scaling("pets", x, ids, 1e-4)
    miss = np.abs(scaling.apply(pets["pets"], ids) - x.reshape(40, -1)) / np.ptp(x)
    assert miss.max() < 1e-4 if scaling.is_exact else miss.mean() < 0.01


def test_other_photos_are_unmatched(pets):
    random = np.random.default_rng(1)
    x = np.array([photo(random).resize((32, 32)) for _ in range(40)], np.float32)
    assert Locator(pets).find(x).dataset is None


@pytest.mark.parametrize(
    "prepare",
    [
        lambda x: np.pad(x, ((0, 0), (2, 2), (2, 2))) / 255,
        lambda x: np.repeat(tf.image.resize(x[..., None], (48, 48)), 3, axis=3),
        pytest.param(
            lambda x: tf.image.resize(x[..., None], (14, 14)).numpy(), marks=pytest.mark.slow
        ),
    ],
    ids=["padded", "enlarged, in colour", "halved"],
)
def test_arrays_are_found_among_many_and_replayed_exactly(prepare):
    locator = Locator(load_all({"mnist": Course().datasets["mnist"]}))
    rows = np.arange(60_000, 60_300)
    x = prepare(locator.datasets["mnist"].x[rows]).astype(np.float32)
    name, ids, ambiguous = locator.find(x)
    assert (name, ids.tolist(), ambiguous.mean() < 0.01) == ("mnist", rows.tolist(), True)
    assert locator.scaling("mnist", x, ids, 1e-4).is_exact
