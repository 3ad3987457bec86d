"""Backpropagation: loss and cost, the chain rule, and the step."""

from functools import partial

import numpy as np

from lessongrader.checks import Calls, check

OUTPUT, HIDDEN = ("dW2", "db2"), ("dW1", "db1")


def example_loss(p, y):
    return 0.5 * np.sum((p - y) ** 2)


def batch_cost(P, Y):
    return example_loss(P, Y) / len(Y)


def gradients(X, Y, W1, b1, W2, b2, count=len, slope=lambda H: 1 - H**2):
    H = np.tanh(X @ W1 + b1)
    late = (H @ W2 + b2 - Y) / count(Y)
    early = late @ W2.T * slope(H)
    return {"dW1": X.T @ early, "db1": early.sum(0), "dW2": H.T @ late, "db2": late.sum(0)}


def update(params, grads, lr):
    return [param - lr * grad for param, grad in zip(params, grads, strict=True)]


TYPICAL = {
    "gradient-not-averaged": partial(gradients, count=lambda Y: 1),
    "averaged-over-outputs": partial(gradients, count=np.size),
    "activation-slope-left-out": partial(gradients, slope=lambda H: 1),
    "tanh-applied-twice": partial(gradients, slope=lambda H: 1 - np.tanh(H) ** 2),
}


def single(calls: Calls) -> Calls:
    return calls.where(lambda call: len(call.inputs["X"]) == 1)


@check(
    points=1,
    why="The loss says how wrong the network is about one example.",
    hint="Square the differences, add them up, and halve the sum.",
)
def test_loss(probe_example_loss: Calls) -> None:
    """example_loss gives the loss of one example."""
    typical = {"averaged-over-outputs": lambda p, y: example_loss(p, y) / y.size}
    probe_example_loss.match(example_loss, typical)


@check(
    points=1,
    why="The cost is what training makes smaller.",
    hint="Take the loss of each row, and then the mean of those.",
)
def test_cost(probe_batch_cost: Calls) -> None:
    """batch_cost gives the mean loss of a batch."""
    typical = {
        "cost-not-averaged": lambda P, Y: example_loss(P, Y),
        "averaged-over-outputs": lambda P, Y: example_loss(P, Y) / Y.size,
    }
    probe_batch_cost.match(batch_cost, typical)


@check(
    points=2,
    why="The backward pass starts from the error at the output.",
    hint="With the error E = P - Y, dW2 is H.T @ E, and db2 is the sum of E's rows.",
)
def test_output_layer(probe_gradients: Calls) -> None:
    """The output layer's gradients are right for one example."""
    single(probe_gradients).match(gradients, TYPICAL, only=OUTPUT)


@check(
    points=2,
    why="The chain rule carries the error back through the weights and the activation.",
    hint="The hidden layer's error is (E @ W2.T) * (1 - H**2). From there, do as for the output.",
)
def test_hidden_layer(probe_gradients: Calls) -> None:
    """The hidden layer's gradients are right for one example."""
    single(probe_gradients).match(gradients, TYPICAL, only=HIDDEN)


@check(
    points=2,
    after=test_output_layer,
    why="If gradients grew with the batch, each batch size would need its own learning rate.",
    hint="Every gradient, of the biases too, is the mean of the examples' gradients.",
)
def test_batches(probe_gradients: Calls) -> None:
    """The gradients are averaged over the batch."""
    # A hidden layer that is wrong for one example has been charged for that.
    only = () if single(probe_gradients).agree(gradients) else OUTPUT
    probe_gradients.match(gradients, TYPICAL, only=only)


@check(
    points=2,
    why="This step is all the learning that there is.",
    hint="Return a list with param - lr * grad for each pair.",
)
def test_update(probe_update: Calls) -> None:
    """update takes one step downhill."""
    uphill = {"gradient-ascent": lambda params, grads, lr: update(params, grads, -lr)}
    probe_update.match(update, uphill)
