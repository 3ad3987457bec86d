"""Says in words which two shapes did not fit, and which of them to change."""

import math
import re

from lessongrader.evidence.records import Raised

Shape = tuple[int, ...]  # a size that is not known is 0

_SHAPE = r"(\([\w, ]*\))"
_INPUT = re.compile(
    rf"xpected shape[ =]{_SHAPE}, (?:but input has incompatible|found) shape.{_SHAPE}"
)
_LAST_AXIS = re.compile(rf"input shape to have value (\d+), but received input with shape {_SHAPE}")
_TARGET = re.compile(rf"target\.shape={_SHAPE}, output\.shape={_SHAPE}")
_SPARSE_LOSS = re.compile(r"sparse_categorical|must have rank|up until the last dimension")


def hint(error: Raised, _code: str) -> str:
    text = error.message
    if found := _INPUT.search(text):
        return _inputs(_shape(found[1])[1:], _shape(found[2])[1:])
    if found := _LAST_AXIS.search(text):
        return _inputs((int(found[1]),), _shape(found[2])[1:])
    if found := _TARGET.search(text):
        return _labels(_shape(found[1])[1:], _shape(found[2])[1:], bool(_SPARSE_LOSS.search(text)))
    if found := re.search(
        r"label value of (\d+) which is outside the valid range of \[0, (\d+)", text
    ):
        return (
            f"A label is {found[1]}, but the last layer has only {found[2]} units. Give it one "
            "unit for each class, and number the classes from 0."
        )
    if found := re.search(
        r"'x' sizes: (\d+)\s+'y' sizes: (\d+)|inconsistent numbers of samples: \[(\d+), (\d+)", text
    ):
        first, second = (f"{int(size):,}" for size in found.groups() if size)
        return (
            f"One array has {first} rows and the other {second}. Both must come from the same "
            "split: train_test_split returns x_train, x_test, y_train, y_test, in that order."
        )
    if found := re.search(r"X has (\d+) features, but (\w+) is expecting (\d+)", text):
        return (
            f"{found[2]} was fitted on {found[3]} columns, and is now given {found[1]}. Select the "
            "same columns for training and for the test."
        )
    if found := re.search(rf"cannot reshape array of size (\d+) into shape {_SHAPE}", text):
        return (
            f"The array holds {int(found[1]):,} numbers, which do not fill the shape {found[2]}. "
            "Write -1 for the number of rows, as in reshape(-1, 784), and check which array it is."
        )
    return ""


def code_to_change(error: Raised) -> str:
    """A pattern for the line that declares the input, if that is what `hint` says to change."""
    advised = re.search(r"expects (\d+) .* Begin the model", hint(error, ""))
    return rf"(Input\(|input_shape|input_dim)\D{{0,12}}{advised[1]}\b" if advised else ""


def _shape(text: str) -> Shape:
    return tuple(int(size) if size.isdecimal() else 0 for size in re.findall(r"\w{1,18}", text))


def _words(row: Shape) -> str:
    return f"{row[0]} features" if len(row) == 1 else f"{' x '.join(map(str, row))} values"


def _inputs(expected: Shape, given: Shape) -> str:
    if not given or (len(given) < len(expected) and given == expected[1:]):
        return (
            f"The model takes a batch of examples of {_words(expected)} each, but was given one "
            "example alone. Make it a batch of one: x[np.newaxis], or x[i:i + 1] in place of x[i]."
        )
    both = (
        f"The model expects {_words(expected)} for each example, but the data has {_words(given)}."
    )
    if math.prod(expected) == math.prod(given):
        sizes = ", ".join(map(str, (-1, *expected)))
        return f"{both} Reshape the data with .reshape({sizes}), for training and test alike."
    columns = ", or check which columns you kept" if len(given) == 1 else ", followed by Flatten()"
    return f"{both} Begin the model with keras.Input(shape={given}){columns}."


def _labels(label: Shape, output: Shape, sparse: bool) -> str:
    if len(output) > 1 and len(label) < len(output):
        return (
            f"The model gives {_words(output)} for each example, where one row of class scores is "
            "needed. Put Flatten() before the first Dense layer."
        )
    units = output[-1] if output else 1
    if label in ((), (1,)):
        return (
            f"Each label is one number, but the model gives {units} outputs. Use the loss "
            "'sparse_categorical_crossentropy', or for two classes one sigmoid unit with "
            "'binary_crossentropy'."
        )
    if sparse:
        return (
            f"Each label is a one-hot row of {label[-1]}, but the sparse loss takes class numbers. "
            "Use 'categorical_crossentropy', or leave out to_categorical."
        )
    return (
        f"Each label has {label[-1]} entries, but the last layer has {units} units. Give it "
        f"{label[-1]}, and call to_categorical only once."
    )
