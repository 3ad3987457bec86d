"""Small networks and batches, with square and with oblong matrices."""

from lessongrader.probes import calls


def normal(rng, *shape):
    return rng.normal(0, 0.8, shape).round(2)


@calls("example_loss")
def probe_example_loss(rng):
    for outputs in (1, 2, 3, 5, 10):
        yield {"p": normal(rng, outputs), "y": normal(rng, outputs)}


@calls("batch_cost")
def probe_batch_cost(rng):
    for shape in ((1, 1), (2, 1), (2, 2), (3, 2), (8, 5)):
        yield {"P": normal(rng, *shape), "Y": normal(rng, *shape)}


@calls("gradients")
def probe_gradients(rng):
    for examples in (1, 2, 3, 7):
        for inputs, hidden, outputs in ((1, 1, 1), (2, 2, 1), (3, 3, 3), (4, 5, 2)):
            yield {
                "X": normal(rng, examples, inputs),
                "Y": normal(rng, examples, outputs),
                "W1": normal(rng, inputs, hidden),
                "b1": normal(rng, hidden),
                "W2": normal(rng, hidden, outputs),
                "b2": normal(rng, outputs),
            }


@calls("update")
def probe_update(rng):
    # Always this network's four parameters, which an answer may unpack by name.
    for width, lr in ((1, 0.1), (2, 0.5), (3, 0.02), (5, 1.0)):
        shapes = [(1, width), (width,), (width, 1), (1,)]
        params, grads = ([normal(rng, *shape) for shape in shapes] for _ in range(2))
        yield {"params": params, "grads": [width**2 * each for each in grads], "lr": lr}
