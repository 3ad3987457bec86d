"""Data sets are read as instructors have them."""

import numpy as np
import pytest
from PIL import Image

from lessongrader.course.datasets import load_all
from lessongrader.course.settings import DataSpec
from lessongrader.errors import UsageError

CLEAN = "height,soil,price,kind\n1.5,wet,1200.5,fern\n,dry,30,moss\n0.25,,7,moss\n"
SAVED = {
    "clean": CLEAN,
    "from Excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "a title": "Plants of 2026,,,\n\n" + CLEAN + ",,,\n\nSource: the garden\n",
    "capitals": CLEAN.replace("kind", "Kind ").replace("fern", "FERN"),
    "gaps spelt out": CLEAN.replace("\n,", "\nN/A,").replace(",,", ",?,"),
    "money": CLEAN.replace("1200.5", '"$1,200.50"'),
    "an index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.split())),
    "a row with no label": CLEAN + "2,wet,3,\n",
}


def load(file, content=None, **keys):
    if content is not None:
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_all({"own": DataSpec(title="own", file=file, **keys)})["own"]


@pytest.mark.parametrize("how", SAVED)
def test_a_table_is_the_same_however_it_was_saved(how, tmp_path):
    data = load(tmp_path / "a.csv", SAVED[how], label="kind", classes=("moss", "fern"))
    np.testing.assert_array_equal(data.x, [[1.5, 1, 1200.5], [np.nan, 0, 30], [0.25, np.nan, 7]])
    assert (data.y.tolist(), data.categories) == ([1, 0, 0], {1: ["dry", "wet"]})
    assert data.columns == ("height", "soil", "price")


@pytest.mark.parametrize("spelt", ["-2.5", "(2.5)", "2.5-", "\N{MINUS SIGN}2.5", "-25e-1"])
def test_a_negative_number_may_be_spelt_as_in_accounts(spelt, tmp_path):
    assert load(tmp_path / "a.csv", f"a,b\n{spelt},1\n", label="b").x.tolist() == [[-2.5]]


def test_with_no_classes_the_targets_are_numbers(tmp_path):
    assert load(tmp_path / "a.csv", CLEAN, label="price").y.tolist() == [1200.5, 30, 7]
    x, y = np.eye(2), np.array([0.5, -3])
    np.savez(tmp_path / "a.npz", x_train=x, y_train=y, x_test=x, y_test=y)
    assert load(tmp_path / "a.npz").y.tolist() == [0.5, -3, 0.5, -3]


def test_fresh_rows_share_the_columns_and_categories_of_their_table(tmp_path):
    (fresh := tmp_path / "b.csv").write_text("kind,price,soil,height\nmoss,5,wet,2\n")
    data = load(tmp_path / "a.csv", CLEAN, label="kind", classes=("moss", "fern"), fresh=fresh)
    assert data.fresh.x.tolist() == [[2, 1, 5]]


def test_a_column_of_text_is_the_only_input(tmp_path):
    content = 'id,review,mood\n1,"Good, very\ngood",up\n2,None,down\n'
    data = load(tmp_path / "a.csv", content, label="mood", text="review", classes=("down", "up"))
    assert (data.x.tolist(), data.y.tolist()) == (["Good, very\ngood", "None"], [1, 0])
    assert (data.is_text, data.is_table) == (True, False)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("a,b\n" + "".join(f"{n},1\n" for n in range(20)) + "1O,1\n", "line 22 has '1O'"),
        ("a,b\n1.5,1\n2,1\nabout 3,1\n", "line 4 has 'about 3'"),
        ("a,b\n1,fern\n", "List its values as `classes`"),
        ("a,a,b\n1,2,3\n", "the same name"),
        ("a,b\ncafé,1\n".encode("cp1252"), "Save it as 'CSV UTF-8'"),
    ],
)
def test_a_fault_in_a_table_is_named(content, told, tmp_path):
    with pytest.raises(UsageError, match=told):
        load(tmp_path / "a.csv", content, label="b")


def test_an_image_folder_has_its_test_images_last(tmp_path):
    for shade, name in enumerate(["train/cat/a.png", "train/dog/b.JPG", "test/dog/c.png"]):
        (file := tmp_path / "pets" / name).parent.mkdir(parents=True)
        Image.new("RGB" if shade else "L", (8 + shade, 6), shade and (100 * shade,) * 3).save(file)
    (tmp_path / "pets/train/cat/._a.png").write_bytes(b"left by a desktop")
    data = load(tmp_path / "pets", classes=("cat", "dog"))
    assert (data.x.shape, data.test_start, data.y.tolist()) == ((3, 6, 8, 3), 2, [0, 1, 1])
    assert data.x[:, 0, 0, 0].tolist() == [0, 100, 200]


def test_a_broken_image_is_named(tmp_path):
    (tmp_path / "pets/cat").mkdir(parents=True)
    (tmp_path / "pets/cat/a.png").write_text("no image")
    with pytest.raises(UsageError, match=r"pets/cat/a\.png is no readable image"):
        load(tmp_path / "pets", classes=("cat", "dog"))
