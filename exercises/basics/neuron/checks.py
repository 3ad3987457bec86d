"""One sigmoid neuron."""

import numpy as np

from lessongrader.checks import Calls, Shown, charge, check, fail, figure, part, remark

WEIGHTS, BIAS = np.array([0.5, 0.3, 0.8]), -0.2
MISPRINTS = {(1, 0, 1): 0.7508, (1, 1, 1): 0.8346}


def neuron(inputs, weights, bias):
    return 1 / (1 + np.exp(-(inputs @ weights + bias)))


@check(
    points=4,
    why="A network is many of these, and nothing else.",
    hint="Return the sigmoid of np.dot(inputs, weights) + bias, from the function's parameters.",
)
def test_function(probe_neuron: Calls) -> None:
    """neuron gives the sigmoid of the weighted sum plus the bias."""
    typical = {
        "neuron-without-bias": lambda inputs, weights, bias: neuron(inputs, weights, 0),
        "neuron-without-sigmoid": lambda inputs, weights, bias: inputs @ weights + bias,
        "sigmoid-mirrored": lambda **given: 1 - neuron(**given),
    }
    probe_neuron.match(neuron, typical, atol=1e-4)  # it may round to the task's four decimals


@check(
    points=2,
    after=test_function,
    why="One more reason to go raises the output, but by less the nearer it is to 1.",
    hint="print(f'{neuron(inputs, weights, bias):.4f}') for each of the two days.",
)
def test_walk(shown: Shown) -> None:
    """The two outputs for the walk are printed."""
    printed = [share for line in shown.lines for share in line.shares if share.unit < 2e-4]
    for inputs, misprint in MISPRINTS.items():
        with part():
            output = figure(f"output for {inputs}", neuron(inputs, WEIGHTS, BIAS))
            if any(share.shows(output) for share in printed):
                remark(f"{inputs} gives {output:.4f}.")
            elif any(share.shows(misprint) for share in printed):
                charge("misprint-copied", f"{inputs} gives {output:.4f}, not {misprint}.")
            else:
                fail(f"The output for {inputs}, {output:.4f}, is never printed to four decimals.")
