"""Activation functions: right on ordinary inputs, and finite on extreme ones."""

from functools import partial
from itertools import product

import numpy as np

from lessongrader.checks import Call, Calls, Plot, Series, as_numbers, blocked, check, draw, part

CHART_POINTS = 33


def sigmoid(z):
    return (1 + np.tanh(z / 2)) / 2


def tanh(z):
    return np.tanh(z)


def prelu(z, alpha):
    return np.where(z > 0, z, alpha * z)


def elu(z, alpha):
    return np.where(z > 0, z, alpha * np.expm1(np.minimum(z, 0)))


relu, leaky_relu = partial(prelu, alpha=0), partial(prelu, alpha=0.01)


def softmax(z):
    powers = np.exp(z - z.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def mixed_up(z, shift_axis, keep, sum_axis):
    powers = np.exp(z - z.max(axis=shift_axis, keepdims=keep))
    return powers / powers.sum(axis=sum_axis)


def ordinary(calls: Calls) -> Calls:
    return calls.where(lambda call: np.abs(call.inputs["z"]).max() < 100)


def extreme(calls: Calls) -> Calls:
    return calls.where(lambda call: np.abs(call.inputs["z"]).max() >= 100)


def is_plain(call: Call) -> bool:
    return call.inputs["z"].ndim == 1 and call.inputs.get("alpha", 1) == 1


def chart(title: str, *functions: Calls) -> None:
    series = [
        Series(label=f"your {call.function}", x=call.inputs["z"], y=values)
        for calls in functions
        for call in calls.made or ()
        if call.inputs["z"].size == CHART_POINTS and call.inputs.get("alpha", 0.25) == 0.25
        if (values := as_numbers(call.value)) is not None
        if values.shape == (CHART_POINTS,) and np.isfinite(values).all()
    ]
    if series:
        draw(Plot(title=title, x_label="z", y_label="activation", series=series))


@check(
    points=2,
    why="They squash any number into a fixed range: 0 to 1, and -1 to 1.",
    hint="Use np.exp, which takes a whole array; math.exp takes one number only.",
)
def test_squashing(probe_sigmoid: Calls, probe_tanh: Calls) -> None:
    """sigmoid and tanh are right."""
    chart("Flat at both ends", probe_sigmoid, probe_tanh)
    with part():
        ordinary(probe_sigmoid).match(sigmoid)
    with part():
        ordinary(probe_tanh).match(tanh)


@check(
    points=2,
    why="ReLU is the usual choice for hidden layers: cheap, and never flat on the right.",
    hint="np.maximum and np.where work entry by entry; max() and `if` do not.",
)
def test_rectifiers(probe_relu: Calls, probe_leaky_relu: Calls) -> None:
    """relu and leaky_relu are right."""
    with part():
        probe_relu.match(relu)
    with part():
        others = [partial(prelu, alpha=alpha) for alpha in (0.001, 0.1, 0.2, 0.3)]
        probe_leaky_relu.match(leaky_relu, {"wrong-leak": others})


@check(
    points=2,
    why="A slope on the left lets a unit with negative input go on learning.",
    hint="Choose the side with np.where(z > 0, ...). np.maximum only does that for alpha up to 1.",
)
def test_variants(probe_prelu: Calls, probe_elu: Calls, probe_relu: Calls) -> None:
    """prelu and elu are right."""
    chart("ReLU, and two variants with alpha = 0.25", probe_relu, probe_prelu, probe_elu)
    with part():
        fixed = [lambda z, alpha, a=a: prelu(z, a) for a in (0.01, 0.25)]
        probe_prelu.match(prelu, {"alpha-ignored": fixed})
    with part():
        ordinary(probe_elu).match(elu, {"alpha-ignored": lambda z, alpha: elu(z, 1)})


@check(
    points=2,
    why="Softmax turns one example's scores into probabilities that add up to 1.",
    hint="Divide by np.sum(..., axis=-1, keepdims=True), which suits a vector and a batch alike.",
)
def test_softmax(probe_softmax: Calls) -> None:
    """softmax is right, on a vector and on a batch."""
    calls = ordinary(probe_softmax)
    with part():
        calls.where(lambda call: call.inputs["z"].ndim == 1).match(softmax)
    with part():
        wrong_axis = [
            partial(mixed_up, shift_axis=shift, keep=keep, sum_axis=axis)
            for shift, keep, axis in product((None, 0, -1), (True, False), (None, 0, -1))
        ]
        batches = calls.where(lambda call: call.inputs["z"].ndim == 2)
        batches.match(softmax, {"softmax-wrong-axis": wrong_axis})


@check(
    points=2,
    why="One NaN in a forward pass spreads to every weight in a single step.",
    hint="Clipping z changes softmax's answer; subtracting each row's maximum does not.",
)
def test_extremes(
    probe_sigmoid: Calls, probe_tanh: Calls, probe_elu: Calls, probe_softmax: Calls
) -> None:
    """They stay finite and right at inputs of +-1000."""
    formulas = (sigmoid, tanh, elu, softmax)
    for calls, formula in zip(
        (probe_sigmoid, probe_tanh, probe_elu, probe_softmax), formulas, strict=True
    ):
        with part():
            for call in extreme(calls):
                values = as_numbers(call.value)
                if values is not None and not np.isfinite(values).all():
                    call.fail(f"returned {values.tolist()}", "overflow")
                if call.error and call.error.startswith("OverflowError"):
                    call.fail("raised OverflowError", "overflow")
            # A slip in batches or with alpha has been charged, so the rest is judged without it.
            plain = calls.where(is_plain)
            is_right, is_nearly = ordinary(calls).agree(formula), ordinary(plain).agree(formula)
            if not is_nearly:
                blocked(f"{calls.function} must be right on ordinary inputs first.")
            extreme(calls if is_right else plain).match(formula)
