"""Gradient flow: norms by layer, starting weights and clipping."""

from functools import partial

import numpy as np

from lessongrader.checks import Call, Calls, Plot, Series, as_numbers, check, draw, part, remark

DEEP = 10
# Over 4,000 weights, chance moves the standard deviation by 1.1% and the mean by 1.6% of it.
DEVIATION_ROOM, MEAN_ROOM = 0.07, 0.1


def gradient_norms(x, weights, activation, sloped=True):
    layers = [x]
    for W in weights:
        z = layers[-1] @ W
        layers.append(np.maximum(z, 0) if activation == "relu" else 1 / (1 + np.exp(-z)))
    error, norms = np.ones_like(layers[-1]), []
    for W, before, after in zip(weights[::-1], layers[-2::-1], layers[:0:-1], strict=True):
        if sloped:
            error = error * (after > 0 if activation == "relu" else after * (1 - after))
        norms.append(np.linalg.norm(before) * np.linalg.norm(error))
        error = W @ error
    return np.array(norms[::-1])


def deviation(fan_in, fan_out, scheme):
    return np.sqrt(2 / (fan_in if scheme == "he" else fan_in + fan_out))


def norm(grads):
    return np.sqrt(sum(np.sum(grad**2) for grad in grads))


def clip_by_norm(grads, max_norm):
    return [grad * max_norm / max(norm(grads), max_norm) for grad in grads]


def is_large(call: Call) -> bool:
    return norm(call.inputs["grads"]) > call.inputs["max_norm"]


def match_norms(calls: Calls, activation: str) -> None:
    typical = {
        "layers-reversed": lambda **given: gradient_norms(**given)[::-1],
        "slope-left-out": partial(gradient_norms, sloped=False),
    }
    # Vanished gradients are the point here, so only a relative tolerance will do.
    chosen = calls.where(lambda call: call.inputs["activation"] == activation)
    chosen.match(gradient_norms, typical, atol=0, rtol=1e-3)


@check(
    points=2,
    why="The sigmoid's slope is 0.25 at most, and the chain rule multiplies one in for each layer.",
    hint="Keep every h. Going back, multiply the error by the slope, take the norm of "
    "np.outer(input, error), and pass on W @ error.",
)
def test_sigmoid(probe_gradient_norms: Calls) -> None:
    """gradient_norms is right for the sigmoid."""
    series = [
        Series(label=f"your {call.inputs['activation']}", x=range(1, DEEP + 1), y=np.log10(norms))
        for call in probe_gradient_norms
        if (norms := as_numbers(call.value)) is not None
        if norms.shape == (DEEP,) and np.isfinite(np.log10(norms)).all()
    ]
    if series:
        title = "The gradient that reaches each of ten layers"
        draw(Plot(title=title, x_label="layer", y_label="log10 of its norm", series=series))
    match_norms(probe_gradient_norms, "sigmoid")


@check(
    points=2,
    why="An active ReLU has a slope of 1, so the gradient gets through undiminished.",
    hint="ReLU's slope is 1 where its output is above 0, and 0 elsewhere.",
)
def test_relu(probe_gradient_norms: Calls) -> None:
    """gradient_norms is right for ReLU."""
    match_norms(probe_gradient_norms, "relu")


@check(
    points=3,
    why="With the right variance, signals neither fade nor grow from layer to layer.",
    hint="np.random.normal(0, np.sqrt(variance), (fan_in, fan_out)). A uniform distribution from "
    "-a to a has the variance a**2 / 3.",
)
def test_initialisation(probe_initial_weights: Calls) -> None:
    """initial_weights follows Glorot's and He's rules."""
    calls = list(probe_initial_weights)
    for scheme in ("glorot", "he"):
        with part():
            for call in (call for call in calls if call.inputs["scheme"] == scheme):
                weights = call.array((call.inputs["fan_in"], call.inputs["fan_out"]))
                due, found = deviation(**call.inputs), weights.std()
                if abs(weights.mean()) > MEAN_ROOM * due:
                    call.fail(f"gave weights with the mean {weights.mean():.3g}, not about 0")
                if abs(found / due - 1) > DEVIATION_ROOM:
                    squared = abs(found / due**2 - 1) < DEVIATION_ROOM
                    call.fail(
                        f"gave weights with the variance {found**2:.3g}, not about {due**2:.3g}",
                        "variance-as-deviation" if squared else None,
                    )
                if np.unique(weights, axis=1).shape != weights.shape:
                    call.fail("gave several units the same weights, so they would learn the same")
    remark("Mean and variance are right for both schemes.")


@check(
    points=3,
    why="Clipping keeps one exploding gradient from wrecking the weights, and keeps its direction.",
    hint="Add up the squares of all entries of all arrays, and take the root once.",
)
def test_clipping(probe_clip_by_norm: Calls) -> None:
    """clip_by_norm shrinks large gradients, and only those."""
    large = probe_clip_by_norm.where(is_large)
    typical = {
        "clipped-by-value": lambda grads, max_norm: [g.clip(-max_norm, max_norm) for g in grads],
        "clipped-by-layer": lambda grads, max_norm: [clip_by_norm([g], max_norm)[0] for g in grads],
    }
    with part():
        large.match(clip_by_norm, typical)
    with part():
        always = [
            lambda grads, max_norm, eps=eps: [g * max_norm / (norm(grads) + eps) for g in grads]
            for eps in (0, 1e-8)
        ]
        small = probe_clip_by_norm.where(lambda call: not is_large(call))
        small.match(clip_by_norm, {"small-gradients-enlarged": always})
        if large.agree(lambda grads, max_norm: grads):
            next(iter(large)).fail("changes no gradient at all")
