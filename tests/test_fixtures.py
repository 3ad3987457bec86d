"""The bundled data sets are what `fixtures/README.md` says they are."""

import hashlib
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
CHURN = FIXTURES / "data" / "churn.csv"

SHAPES = {
    "x_train": (60000, 28, 28),
    "y_train": (60000,),
    "x_test": (10000, 28, 28),
    "y_test": (10000,),
}
SHA256 = {
    "mnist": {
        "x_train": "741c988805d008ac6e4c904b69001ba184c24b2c540a4ef403f4c71b676cf757",
        "y_train": "1feba77c54802fa5339a11837ea4b2866434b83314ec45192930f1df69120c13",
        "x_test": "6d87418db22cc8025d05968bec9bd5c3932904b23485740db143a061a2c9d161",
        "y_test": "ddeff807876a9661a1110d45c266c86239a3a1b7d37da0c3716a7a683c852ff5",
    },
    "fashion_mnist": {
        "x_train": "2e487a6c89124f78f2d7521542223cafe96f7123c3ca13d447772ac6ecbb3012",
        "y_train": "657fbd221bfc9f4198cc14b5619cc33ec57c58dd0e47af4d99d6650759e869a7",
        "x_test": "c867c93ff95360594e8ec3287995350b824dd110b11595c0e13d5423f621867a",
        "y_test": "3d0e6c6ea990b53b6f8f500a41cac93881d981b315f84578b7d915342ade01e9",
    },
}


def load_images(name: str) -> dict[str, np.ndarray]:
    with np.load(FIXTURES / "data" / f"{name}.npz") as archive:
        return dict(archive)


def test_generator_reproduces_the_churn_table_byte_for_byte() -> None:
    churn_csv = runpy.run_path(str(FIXTURES / "generate_churn.py"))["churn_csv"]
    assert churn_csv().encode("ascii") == CHURN.read_bytes()
    assert churn_csv(8, 4000).encode("ascii") == CHURN.with_stem("churn_fresh").read_bytes()


def test_churn_table_is_the_one_the_lesson_describes() -> None:
    table = pd.read_csv(CHURN)
    features = ["recency_days", "frequency", "monetary", "tenure_months", "avg_basket"]
    assert list(table.columns) == [*features, "churn"]
    assert len(table) == 1000
    assert set(table["churn"]) == {0, 1}
    assert 0.35 <= table["churn"].mean() <= 0.40


def test_no_two_customers_have_the_same_features() -> None:
    assert not pd.read_csv(CHURN).drop(columns="churn").duplicated().any()


@pytest.mark.parametrize("name", SHA256)
def test_image_arrays_are_the_published_ones(name: str) -> None:
    arrays = load_images(name)
    assert {key: array.shape for key, array in arrays.items()} == SHAPES
    digests = {key: hashlib.sha256(array.tobytes()).hexdigest() for key, array in arrays.items()}
    assert digests == SHA256[name]


@pytest.mark.parametrize("name", SHA256)
def test_no_training_image_equals_a_test_image(name: str) -> None:
    arrays = load_images(name)
    test_images = {image.tobytes() for image in arrays["x_test"]}
    shared = [row for row, image in enumerate(arrays["x_train"]) if image.tobytes() in test_images]
    assert shared == []
