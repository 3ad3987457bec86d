"""A confidence report: the top two classes of one image, whatever form they come in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from lessongrader.checks import (
    Run,
    Runs,
    Score,
    Wanted,
    absent,
    are_probabilities,
    as_numbers,
    avoid,
    blocked,
    charge,
    charts,
    check,
    draw,
    expect,
    fail,
    part,
    remark,
    require,
    softmax,
    standard,
)

NAME = "predict_with_confidence"
CLASSIFIER = Wanted(
    "classifier trained on MNIST or Fashion-MNIST",
    data=("mnist", "fashion-mnist"),
    sign=lambda run: run.scores_within(NAME),
)
ROUNDING = 0.0051  # a probability may be rounded to two decimals
SECOND = re.compile(r"second|runner|2|next|alt", re.IGNORECASE)
Outputs = Annotated[list[FiniteFloat], Field(min_length=10, max_length=10)]
Calls = Annotated[list[dict[str, Any]], Field(min_length=1)]


class Trials(BaseModel):
    outputs: Annotated[list[Outputs], Field(min_length=1)]  # the model's, for each image
    answers: dict[str, Calls]  # the function's, by the form of the image


class Probed(BaseModel):
    is_defined: bool
    own: Trials | None = None
    other: Trials | None = None  # with a model that the student's code has never seen


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            # In {7: 0.93, 2: 0.05} the classes are the keys.
            yield from [(path, key)] * key.isdigit()
            yield from leaves(item, f"{path} {key}")
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    else:
        yield path, value


@dataclass
class Reading:
    """The answers for one form of image, as columns in which the four figures are looked for."""

    form: str
    answers: list[Any]
    chances: np.ndarray

    def __post_init__(self) -> None:
        rows = [list(leaves(answer)) for answer in self.answers]
        self.names = [name for name, _ in rows[0]]
        self.columns = [[value for _, value in column] for column in zip(*rows, strict=False)]
        self.ranking = np.argsort(-self.chances, axis=1)

    def classes(self, rank: int) -> list[int]:
        """The columns that hold the class of this rank, by number or by any consistent name."""
        wanted = self.ranking[:, rank].tolist()

        def holds(column: list[Any]) -> bool:
            if all(isinstance(value, str) and not value.isdigit() for value in column):
                pairs = set(zip(column, wanted, strict=True))
                return len(pairs) == len(set(column)) == len(set(wanted)) and "<" not in column[0]
            return [str(value).removesuffix(".0") for value in column] == list(map(str, wanted))

        return [index for index, column in enumerate(self.columns) if holds(column)]

    def probabilities(self, rank: int, of: np.ndarray | None = None) -> list[int]:
        """The columns that hold the probability of this rank, as a fraction or a percentage."""
        wanted = np.take_along_axis(self.chances if of is None else of, self.ranking, 1)[:, rank]
        numbers = [as_numbers([percentage(value) for value in column]) for column in self.columns]
        return [
            index
            for index, column in enumerate(numbers)
            if column is not None
            and any((np.abs(column / scale - wanted) <= ROUNDING).all() for scale in (1, 100))
        ]

    def has(self, rank: int) -> bool:
        return bool(self.classes(rank) and self.probabilities(rank))

    @property
    def is_reversed(self) -> bool:
        """Whether the runner-up is given first, with no name that says so."""
        top, second = self.classes(0), self.classes(1)
        if not (top and second) or top[0] <= second[-1]:
            return False
        return not SECOND.search(self.names[second[0]]) or bool(SECOND.search(self.names[top[0]]))


def percentage(value: Any) -> Any:
    found = re.fullmatch(r"(\d{1,3}(\.\d+)?) ?%?", value) if isinstance(value, str) else None
    return float(found[1]) if found else value


def best_reading(trials: Trials) -> Reading | None:
    """The form of image that the function was written for is the one on which it does best."""
    outputs = np.array(trials.outputs)
    chances = outputs if are_probabilities(outputs) else softmax(outputs)
    readings = [
        Reading(form, [call["value"] for call in calls], chances)
        for form, calls in trials.answers.items()
        if len(calls) == len(chances) and all("value" in call for call in calls)
    ]
    return max(
        readings,
        key=lambda each: sum(bool(each.classes(r)) + bool(each.probabilities(r)) for r in (0, 1)),
        default=None,
    )


def describe(reading: Reading, rank: int) -> str:
    best = reading.ranking[0, rank]
    return (
        f"For one test image it returned {str(reading.answers[0])[:200]}, where the model's "
        f"{('top class', 'runner-up')[rank]} is {best}, with probability "
        f"{reading.chances[0, best]:.4f}."
    )


test_classifier = standard.classifier(
    CLASSIFIER,
    points=2,
    band="{dataset} accuracy",
    why="Confidence means little from a model that has not learnt, or that has seen the test.",
    hint="Train the lesson's example network for five epochs or so.",
)


@check(
    points=2,
    why="A class with its probability lets the caller decide how far to trust it.",
    hint="Take model.predict(batch)[0], and order its ten values with np.argsort(...)[::-1].",
)
def test_top_class(runs: Runs, probe_function: Probed) -> None:
    """The function returns the top class and its probability."""
    if not probe_function.is_defined:
        absent(f"There is no function {NAME} at the top level of the file.")
    trials = probe_function.own or blocked("The function could not be tried without a model.")
    reading = best_reading(trials)
    if reading is None or reading.form.count("(1, "):
        avoid(runs.find(CLASSIFIER), "missing-batch-axis")
    if reading is None:
        errors = [str(calls[-1].get("error")) for calls in trials.answers.values()]
        fail(
            "The function fails on every form of image. One error: "
            f"{min(errors, key=len, default='')[:300]}"
        )
    outputs = np.array(trials.outputs)
    if reading.classes(0) and not reading.probabilities(0):
        for made, what in (
            (outputs, "the raw scores (logits)"),
            (softmax(reading.chances), "a softmax of what are already probabilities"),
        ):
            if reading.probabilities(0, made):
                charge("logits-confused", f"The function returns {what}. {describe(reading, 0)}")
    require(reading.has(0), describe(reading, 0))
    require(not reading.is_reversed, f"The runner-up comes first. {describe(reading, 0)}")
    remark(f"Right on {len(outputs)} test images, given as {reading.form}.")


@check(
    points=2,
    after=test_top_class,
    why="When the model is wrong, the runner-up is often right.",
    hint="np.argsort sorts upwards, so the runner-up is the last but one.",
)
def test_runner_up(probe_function: Probed) -> None:
    """The function returns the runner-up and its probability."""
    reading = probe_function.own and best_reading(probe_function.own)
    assert reading
    require(reading.has(1), describe(reading, 1))


@check(
    points=1,
    after=test_top_class,
    why="A function that reads a global variable silently ignores the model that it is given.",
    hint="Inside the function, call predict() on its own parameter.",
)
def test_uses_its_model(probe_function: Probed) -> None:
    """The function uses the model that it is given."""
    if probe_function.other:
        reading = best_reading(probe_function.other)
        require(
            reading and reading.probabilities(0) and reading.classes(0),
            "Given another model, the function's answers do not follow it.",
        )


@check(
    points=3,
    each=CLASSIFIER,
    why="The misses are where confidence has something to say.",
    hint="Compare model.predict(x_test).argmax(axis=1) with y_test to find hits and misses.",
)
def test_tried(run: Run) -> None:
    """The function is tried on three right and three wrong test images."""
    run.require_traced()
    if (test := run.on_test_split) and test.is_known:
        draw(charts.confidence(test, "Confidence on hits and misses"))
    calls = run.scores_within(NAME)
    if not calls:
        for made in (made for made in run.mistakes if made.id == "missing-batch-axis"):
            charge(made.id, made.message, made.site)
        absent(f"{NAME} never ran the model on an image.")
    for call in calls if not any(call.consistent for call in calls) else ():
        run.avoid_other_scaling(call)
    alike = [call for call in calls if call.consistent]
    # Noise or a picture of one's own may be tried too.
    known = [call.only(call.ids >= 0) for call in alike if call.rows.dataset == run.dataset]
    tried = Score.joined(known or alike)
    hits = tried.hits[tried.ids >= run.data.test_start]
    for name, count in (("right", hits.sum()), ("wrong", (~hits).sum())):
        with part():
            expect(int(count), f"the number of test images tried that are {name}").at_least(3)
