"""Results to render: an ordinary one, an ungradable one, a hostile one, and a class."""

import io
import math
from collections.abc import Callable
from html.parser import HTMLParser
from typing import Any

import pytest
from PIL import Image

from lessongrader.result.charts import Bars, Confusion, Histogram, Misread, Plot, Range, Series
from lessongrader.result.model import (
    Answer,
    CheckResult,
    ExerciseResult,
    Measurement,
    Mistake,
    Outcome,
    Output,
    Problem,
    Prose,
    Result,
    ShownCell,
    Status,
)
from lessongrader.result.row import Row

CODE = """\
import keras

(x_train, y_train), (x_test, y_test) = keras.datasets.fashion_mnist.load_data()
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
history = model.fit(x_train, y_train, epochs=10, validation_split=0.1)
print(f"test accuracy {model.evaluate(x_test, y_test)[1]:.3f}")  # held out
"""
ANSWER = "## Answer\n\nShirts, coats and pullovers **share an outline**, while digits do not."
CLOTHES = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)
HOSTILE = (
    "</title></pre></text></svg>\"'><script>document.title='ran'</script>"
    "<img src=planted.png onerror=alert(1)><svg onload=alert(1)><style>*{display:none}</style>"
    "[link](planted.html) ![image](planted.png) <planted:x> {{ 7 * 191 }} [/bold] [red]red"
    "\x1b[2J\x1b]0;title\x07\x00\u202e\n::error::planted\r##[error]planted " + "wide" * 60
)


def _png() -> bytes:
    file = io.BytesIO()
    Image.radial_gradient("L").resize((28, 28)).save(file, "PNG")
    return file.getvalue()


def _check(title: str, outcome: Outcome, points: float, maximum: float, **rest: Any) -> CheckResult:
    defaults = {"id": title, "exercise": "fashion-mnist", "message": "As the task asks."}
    return CheckResult(
        title=title, outcome=outcome, points=points, max_points=maximum, **defaults | rest
    )


def _charts() -> tuple[Plot, Confusion, Plot, Plot, Bars, Histogram]:
    epochs = tuple(range(1, 301))
    rising = tuple(0.38 + 0.2 / epoch + epoch / 250 + math.sin(epoch) / 60 for epoch in epochs)
    return (
        Plot(
            title="Loss by epoch",
            x_label="epoch",
            y_label="loss",
            series=(
                Series(label="training", x=epochs, y=tuple(0.6 / epoch**0.4 for epoch in epochs)),
                Series(label="validation", x=epochs, y=rising),
            ),
            ranges=(
                Range(label="correct solutions", x=(1, 300), low=(0.35, 1.4), high=(0.5, 1.8)),
            ),
        ),
        Confusion(
            title="Which classes are confused",
            classes=CLOTHES,
            counts=tuple(
                tuple(870 if i == j else (i * j * 7) % 60 for j in range(10)) for i in range(10)
            ),
            misread=(Misread(png=_png(), truth="Shirt", predicted="Coat", confidence=0.93),) * 8,
        ),
        Plot(
            title="Accuracy by architecture and seed",
            x_label="hidden layers",
            y_label="test accuracy",
            categories=("112", "64-32-16", "19-19-19-19-18-18"),
            series=(
                Series(
                    label="one seed",
                    x=(0, 1, 2) * 5,
                    y=(0.84, 0.851, 0.83, 0.845, 0.842) * 3,
                    style="points",
                ),
            ),
            ranges=(
                Range(label="correct solutions", x=(0, 1, 2), low=(0.82,) * 3, high=(0.86,) * 3),
            ),
        ),
        Plot(
            title="Accuracy against parameters",
            x_label="parameters",
            y_label="validation accuracy",
            x_log=True,
            series=(Series(label="yours", x=(7850, 25450, 109386), y=(0.939, 0.967, 0.975)),),
        ),
        Bars(title="Training time", values={"network": 4.31, "boosting": 0.42}, unit="s"),
        Histogram(
            title="Confidence on hits and misses",
            x_label="confidence",
            edges=(0, 0.2, 0.4, 0.6, 0.8, 1),
            counts={"hits": (0, 10, 90, 300, 9300), "misses": (0, 20, 80, 80, 120)},
        ),
    )


@pytest.fixture
def make_check() -> Callable[..., CheckResult]:
    return _check


@pytest.fixture(scope="session")
def result() -> Result:
    """A notebook with one charged mistake, one piece of advice, and every kind of chart."""
    unscaled = Mistake(
        id="unscaled-input",
        title="The inputs were not scaled",
        message="The network was trained on pixels from 0 to 255.",
        fix="Divide the training and the test images by 255 before fit.",
        charged=True,
        cell=2,
        line=5,
    )
    overtrained = Mistake(
        id="overtrained",
        title="Training went on too long",
        message="Validation loss was lowest at epoch 5 of 300.",
        fix="Add an EarlyStopping callback.",
        cell=2,
        line=5,
    )
    answer = Answer(
        question="Why is the accuracy lower than on MNIST?",
        max_points=3,
        rubric=("Names the classes that look alike.", "Draws on the measured accuracy."),
        passages=(Prose(text=ANSWER, kind="markdown", cell=3),),
    )
    accuracy = Measurement(label="test accuracy", measured=0.8512, low=0.865, high=0.9, ok=False)
    runs = Measurement(label="runs", measured=5, low=5, ok=True)
    charts = _charts()
    return Result(
        status=Status.GRADED,
        student="student-01",
        assignment="first-network",
        title="Your first network",
        score=4,
        max_score=10,
        pending_points=6,
        undecided_points=2,
        exercises=(
            ExerciseResult(
                name="fashion-mnist",
                title="Fashion-MNIST",
                score=2,
                max_score=5,
                answer=answer,
                figures={"test accuracy": 0.8512, "parameters": 109386},
                charts=charts[:2],
            ),
            ExerciseResult(
                name="model-sizes",
                title="Model sizes",
                score=2,
                max_score=5,
                answer=answer.model_copy(update={"passages": ()}),
                charts=charts[2:],
            ),
        ),
        checks=(
            _check("A network is trained on Fashion-MNIST.", Outcome.PASSED, 1, 1, cell=2, line=5),
            _check(
                "Test accuracy is as high as correct solutions reach.",
                Outcome.PARTIAL,
                1,
                2,
                message="Accuracy is a little low.",
                hint="Train for longer.",
                measurements=(accuracy,),
            ),
            _check(
                "The pixels are scaled.",
                Outcome.FAILED,
                0,
                2,
                message=unscaled.message,
                hint=unscaled.fix,
                why="Large inputs make training slow and unstable.",
                mistake=unscaled.id,
                cell=2,
                line=5,
            ),
            _check(
                "Each size is trained.",
                Outcome.PASSED,
                2,
                2,
                exercise="model-sizes",
                unverified=True,
                measurements=(runs,),
            ),
            _check(
                "All share validation images.",
                Outcome.UNDECIDED,
                0,
                2,
                exercise="model-sizes",
                message="The images came from a generator.",
            ),
            _check(
                "The table is printed.",
                Outcome.BLOCKED,
                0,
                1,
                exercise="model-sizes",
                message="Needs scaled pixels.",
            ),
        ),
        mistakes=(unscaled, overtrained),
        file="lesson.ipynb",
        file_kind="notebook",
        cells=(
            ShownCell(number=1, kind="markdown", source="# Fashion-MNIST"),
            ShownCell(
                number=2,
                kind="code",
                source=CODE,
                outputs=(
                    Output(kind="text", text="test accuracy 0.851"),
                    Output(kind="image", png=_png()),
                ),
            ),
            ShownCell(number=3, kind="markdown", source=ANSWER),
        ),
        versions={"keras": "3.16.0"},
    )


@pytest.fixture(scope="session")
def ungradable() -> Result:
    return Result(
        status=Status.UNGRADABLE,
        student="student-02",
        assignment="first-network",
        title="Your first network",
        score=None,
        max_score=10,
        pending_points=0,
        errors=(Problem(kind="file", message="The file is a PDF.", hint="Hand in the notebook."),),
    )


@pytest.fixture(scope="session")
def hostile(result: Result) -> Result:
    """`result` with markup, escapes and commands in every free-text field, present or future."""

    def spoil(value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            by_label = field in ("figures", "values", "counts", "versions")
            return {HOSTILE + k if by_label else k: spoil(v, k) for k, v in value.items()}
        if isinstance(value, tuple):
            return tuple(map(spoil, value))
        fixed = field in ("status", "outcome", "kind", "style", "file_kind")
        return HOSTILE + value if isinstance(value, str) and not fixed else value

    additions = {
        "notes": ("",),
        "errors": (Problem(kind="crash", message="", cell=2, line=1),) * 5,
        "cells": (
            *result.cells,
            ShownCell(
                number=4,
                kind="code",
                source="",
                outputs=(Output(kind="error"), Output(kind="image", png=b"<svg onload=alert(1)>")),
            ),
        ),
    }
    return Result.model_validate(spoil(result.model_copy(update=additions).model_dump()))


@pytest.fixture(scope="session")
def rows(result: Result, ungradable: Result) -> list[Row]:
    perfect = {
        "student": "student-03",
        "score": 10,
        "undecided_points": 0,
        "mistakes": result.mistakes[1:] * 2,
        "exercises": tuple(e.model_copy(update={"score": 5}) for e in result.exercises),
        "checks": tuple(
            c.model_copy(update={"outcome": Outcome.PASSED, "unverified": False})
            for c in result.checks
        ),
    }
    return [Row.of(each) for each in (result, ungradable, result.model_copy(update=perfect))]


class Document(HTMLParser):
    """The elements of a page, and its words without its styles and script."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.elements: list[tuple[str, dict[str, str | None]]] = []
        self._words: list[str] = []
        self.feed(html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("style", "script"):
            self._words.append(data)

    def tags(self) -> list[str]:
        return [tag for tag, _ in self.elements]

    def values(self, attribute: str) -> list[str]:
        return [found[attribute] or "" for _, found in self.elements if attribute in found]


@pytest.fixture
def parse() -> type[Document]:
    return Document
