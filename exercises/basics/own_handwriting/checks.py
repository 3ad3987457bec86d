"""Your own handwriting: pictures made to look like MNIST, and read by a model trained on it."""

import re
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat

from lessongrader.checks import (
    Run,
    Runs,
    Shown,
    Wanted,
    as_numbers,
    avoid,
    blocked,
    charge,
    charts,
    check,
    draw,
    expect,
    fail,
    figure,
    part,
    remark,
    require,
    standard,
    undecided,
)

NAME = "prepare_image"
PICTURES = 20
ALIKE = 0.6  # the correlation with the drawn 7 from which a result counts as showing it
SCALE_ROOM = 4  # shrinking fades ink somewhat; a forgotten scaling is off by a factor of 255
WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+(?:\.0)?(?![\d%]|\.\d)")

Line = Annotated[list[FiniteFloat], Field(min_length=28, max_length=28)]
Pixels = Annotated[list[Line], Field(min_length=28, max_length=28)]
Outcomes = Annotated[dict[str, dict[str, Any]], Field(min_length=1)]  # by the picture, in words


class Probed(BaseModel):
    drawn: Pixels
    plain: Outcomes
    varied: Outcomes
    turned: Outcomes
    zero: dict[str, Any]


class Picture(BaseModel):
    digit: Annotated[int, Field(ge=0, le=9)]
    values: Pixels | None = None  # what the student's function makes of it
    row: int | None = None


def pixels(picture: str, outcome: dict[str, Any]) -> np.ndarray:
    if "error" in outcome:
        fail(f"Given {picture}, {NAME} raised {outcome['error']}")
    values = as_numbers(outcome.get("value"))
    if values is None or np.squeeze(values).shape not in ((28, 28), (784,)):
        found = str(outcome.get("value"))[:100] if values is None else f"the shape {values.shape}"
        fail(f"Given {picture}, {NAME} returned {found}, not 28x28 or 784 numbers.")
    if not np.isfinite(values).all() or not np.ptp(values):
        fail(f"Given {picture}, {NAME} returned values that are all equal, or not finite.")
    return values.reshape(28, 28)


def has_light_ground(values: np.ndarray) -> bool:
    return np.median(values) > (values.min() + values.max()) / 2


def outline(values: np.ndarray) -> np.ndarray:
    """The digit alone, whatever its scale, polarity, size and position."""
    ink = -values if has_light_ground(values) else values
    ink = (ink - ink.min()) / np.ptp(ink)
    rows, columns = np.nonzero(ink > 0.4)
    digit = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return np.asarray(Image.fromarray(digit.astype(np.float32)).resize((10, 10), Image.BILINEAR))


def likeness(values: np.ndarray, probed: Probed) -> np.ndarray:
    """To the drawn 7 as it is, and then to its turned and mirrored forms."""
    drawn, seen = outline(np.array(probed.drawn)), outline(values).ravel()
    forms = [np.rot90(form, turns) for form in (drawn, drawn.T) for turns in range(4)]
    return np.nan_to_num([np.corrcoef(seen, form.ravel())[0, 1] for form in forms])


def require_seven(outcomes: Outcomes, probed: Probed, if_turned: str | None = None) -> None:
    for picture, outcome in outcomes.items():
        alike = likeness(pixels(picture, outcome), probed)
        require(alike.max() >= ALIKE, f"Given {picture}, {NAME}'s result does not show the digit.")
        if alike.argmax():
            message = f"Given {picture}, {NAME} returned the digit turned or mirrored."
            charge(if_turned, message) if if_turned else fail(message)


def own_outputs(run: Run) -> dict[int, np.ndarray]:
    """The model's probabilities for each input that is in no data set, by the input's id."""
    return {
        int(row): chances
        for score in run.scores
        if score.ids.min() < 0 and score.outputs is not None
        for row, chances in zip(score.ids, score.probabilities, strict=True)
        if row < 0
    }


CLASSIFIER = Wanted("classifier trained on MNIST", data="mnist", sign=own_outputs)

test_classifier = standard.classifier(
    CLASSIFIER,
    points=2,
    why="Misses on your pictures mean little if the model cannot read MNIST either.",
    hint="Train the digit classifier: Dense 128-64-10, on pixels from 0 to 1.",
)


@check(
    points=1,
    why="The name of each file is its label.",
    hint="Hand in a folder or zip with your code and the pictures, named like digits/7_a.jpg.",
)
def test_pictures(probe_pictures: list[Picture]) -> None:
    """There are 20 pictures, named by their digits."""
    label = "the number of different pictures whose names start with a digit"
    expect(len(probe_pictures), label).at_least(PICTURES)


@check(
    points=2,
    why="A model only understands inputs that look like those it was trained on.",
    hint="Image.open(path).convert('L').resize((28, 28)), then np.array, then your usual scaling.",
)
def test_prepared(probe_function: Probed | None, runs: Runs) -> None:
    """prepare_image gives 28x28 values, scaled like the training images."""
    probed = require(probe_function, f"There is no function {NAME} at the top level of the file.")
    require_seven(probed.plain, probed)
    other = "a square PNG of a black 0 on white"
    is_seven = likeness(pixels(other, probed.zero), probed)[0] >= ALIKE
    require(not is_seven, f"Given {other}, {NAME} returned a 7.")
    with part():
        remark("It returns the digit in 28x28 values.")
    with part():
        made = pixels(*next(iter(probed.plain.items())))
        spreads = [run.train.spread for run in runs.find(CLASSIFIER) if run.train]
        low, high = (spreads[0].low, spreads[0].high) if spreads else (0, 1)
        fits = 1 / SCALE_ROOM < np.ptp(made) / (high - low) < SCALE_ROOM
        if not fits or abs(made.min() - low) > (high - low) / SCALE_ROOM:
            charge(
                "picture-scaled-differently",
                f"{NAME} returns values from {made.min():.3g} to {made.max():.3g}, but the "
                f"training images run from {low:.3g} to {high:.3g}.",
            )


@check(
    points=2,
    after=test_prepared,
    why="To a model trained on MNIST, white paper is ink all over the picture.",
)
def test_inverted(probe_function: Probed) -> None:
    """Dark ink on light paper becomes light ink on a dark ground."""
    for picture, outcome in probe_function.plain.items():
        if has_light_ground(pixels(picture, outcome)):
            message = f"Given {picture}, {NAME} leaves the paper with the highest values."
            charge("ink-not-inverted", message)


@check(
    points=2,
    after=test_prepared,
    why="Real pictures come as the camera made them, not as the model needs them.",
    hint="convert('L') makes any picture grey, and resize() takes any size.",
)
def test_any_picture(probe_function: Probed) -> None:
    """It copes with any size, colour and camera orientation."""
    with part():
        require_seven(probe_function.varied, probe_function)
    with part():
        require_seven(probe_function.turned, probe_function, "orientation-ignored")


@check(
    points=2,
    each=CLASSIFIER,
    why="New data is the real test of a model.",
    hint="Stack prepare_image(path) for all the paths, in the model's shape, and predict them.",
)
def test_predicted(run: Run, probe_pictures: list[Picture]) -> None:
    """The model reads the prepared pictures."""
    probe_pictures or blocked("This needs the pictures.")
    outputs = own_outputs(run)
    if not outputs:
        avoid(run, "missing-batch-axis")
        fail("The model is never given a picture of your own.")
    due = min(len(probe_pictures), PICTURES)
    read = sum(picture.row in outputs for picture in probe_pictures)
    if read < due <= len(outputs):
        undecided(f"The model is given {len(outputs)} inputs, but not just what {NAME} returns.")
    expect(read, "the number of your pictures that the model is given").at_least(due)


@check(
    points=1,
    after=test_predicted,
    each=CLASSIFIER,
    why="Set beside the accuracy on MNIST, it shows how far the model carries over.",
    hint="Compare each predicted digit with the first character of its file's name.",
)
def test_hits(run: Run, probe_pictures: list[Picture], shown: Shown) -> None:
    """The number of hits is printed."""
    outputs = own_outputs(run)
    read = [picture for picture in probe_pictures if picture.row in outputs]
    truth = np.array([picture.digit for picture in read])
    chances = np.array([outputs[picture.row] for picture in read])
    images = np.array([picture.values or np.zeros((28, 28)) for picture in read])
    title = "Your pictures, as the model saw them"
    draw(charts.confusion_of(title, run.data.spec.classes, truth, chances, images))
    hits = int(figure("hits", np.sum(chances.argmax(axis=1) == truth)))
    for digit in np.unique(truth[truth < chances.shape[1]]):
        figure(f"mean probability for your {digit}s", chances[truth == digit, digit].mean())

    def tells(text: str) -> bool:
        numbers = [float(number) for number in WHOLE_NUMBER.findall(text)]
        return len(read) in numbers and numbers.count(hits) > (hits == len(read))

    require(
        any(tells(line.text) for line in shown.lines if not line.is_progress),
        f"The model reads {hits} of {len(read)} pictures right, but no line says so.",
    )
    remark(f"{hits} of {len(read)}.")
