"""Optimisers: one step of each, and the batches that feed them."""

from functools import partial
from typing import Any

import numpy as np

from lessongrader.checks import (
    Call,
    Calls,
    Plot,
    Series,
    as_numbers,
    check,
    draw,
    part,
    remark,
    require,
)


def sgd_step(w, g, lr):
    return w - lr * g


def momentum_step(w, g, v, lr, beta):
    return {"w": w + beta * v - lr * g, "v": beta * v - lr * g}


def adagrad_step(w, g, s, lr, eps):
    s = s + g**2
    return {"w": w - lr * g / (np.sqrt(s) + eps), "s": s}


def rmsprop_step(w, g, s, lr, rho, eps):
    s = rho * s + (1 - rho) * g**2
    return {"w": w - lr * g / (np.sqrt(s) + eps), "s": s}


def adam_step(w, g, m, s, t, lr, beta1, beta2, eps, corrects=(True, True)):
    m, s = beta1 * m + (1 - beta1) * g, beta2 * s + (1 - beta2) * g**2
    mean, square = m / (1 - corrects[0] * beta1**t), s / (1 - corrects[1] * beta2**t)
    return {"w": w - lr * mean / (np.sqrt(square) + eps), "m": m, "s": s}


def without_eps(step):
    return lambda **given: step(**given | {"eps": 0})


def batches_of(call: Call) -> list[tuple[np.ndarray, np.ndarray]]:
    value = call.returned()
    pairs = value if isinstance(value, list) else [None]
    batches = [tuple(map(as_numbers, p)) if isinstance(p, list) else () for p in pairs]
    for batch in batches:
        if len(batch) != 2 or any(each is None or not each.ndim for each in batch):
            call.fail(f"returned {str(value)[:200]}, which is no list of (X_batch, y_batch)")
    return batches


@check(
    points=1,
    why="Every other optimiser refines this step.",
    hint="The gradient points uphill, so subtract it.",
)
def test_sgd(probe_sgd: Calls, probe_descent: dict[str, dict[str, Any]]) -> None:
    """sgd_step is right."""
    series = [
        Series(label=f"your {name}"[:40], x=range(len(costs)), y=np.log10(costs.clip(1e-8)))
        for name, outcome in probe_descent.items()
        if (costs := as_numbers(outcome.get("value"))) is not None
        if costs.ndim == 1 and np.isfinite(costs).all()
    ]
    if series:
        title = "Down a narrow valley, all with a learning rate of 0.1"
        draw(Plot(title=title, x_label="step", y_label="log10 of the cost", series=series))
    probe_sgd.match(sgd_step)


@check(
    points=2,
    why="Small random batches give many cheap steps, each a fair estimate of the full gradient.",
    hint="Take order = np.random.permutation(len(X)), and cut it into slices of batch_size.",
)
def test_minibatches(probe_minibatches: Calls) -> None:
    """minibatches deals out every row once, shuffled."""
    calls = list(probe_minibatches)
    with part():
        for call in calls:
            X, y, size = call.inputs.values()
            batches = batches_of(call)
            sizes = [len(labels) for _, labels in batches]
            due = [len(y[start : start + size]) for start in range(0, len(y), size)]
            if sizes != due:
                dropped = "last-batch-dropped" if sizes == due[:-1] and len(y) % size else None
                call.fail(f"gave batches of {sizes[:8]} rows, where {due} is right", dropped)
            if not np.array_equal(np.sort(np.concatenate([b.ravel() for _, b in batches])), y):
                call.fail("did not give every label exactly once")
            for rows, labels in batches:
                if not np.array_equal(rows, X[labels.ravel().astype(int)]):
                    apart = "labels-shuffled-apart" if rows.shape == (len(labels), 2) else None
                    call.fail(f"paired {rows[:3].tolist()} with {labels[:3].tolist()}", apart)
    with part():
        batches = batches_of(calls[-1])
        first = np.unique(batches[0][1]) if batches else []
        mixed = len(first) > 1 and np.ptp(first) >= len(first)
        require(mixed, "The first batch of 64 rows holds neighbours only: they are not shuffled.")
    remark(f"Right on {len(calls)} data sets.")


@check(
    points=2,
    why="Velocity builds up along a valley, and cancels out across it.",
    hint="Books differ on where lr and the sign go. Follow the task's form, and return (w, v).",
)
def test_momentum(probe_momentum: Calls) -> None:
    """momentum_step is right."""

    def stale(w, g, v, lr, beta):
        return momentum_step(w, g, v, lr, beta) | {"w": w + v}

    probe_momentum.match(momentum_step, {"stale-memory": stale})


@check(
    points=2,
    why="Dividing by the size of past gradients gives each weight its own learning rate.",
    hint="Update s first, divide by its square root, and return (w, s).",
)
def test_adaptive(probe_adagrad: Calls, probe_rmsprop: Calls) -> None:
    """adagrad_step and rmsprop_step are right."""
    for calls, step in ((probe_adagrad, adagrad_step), (probe_rmsprop, rmsprop_step)):
        with part():
            calls.match(step, {"no-epsilon": without_eps(step)})


@check(
    points=1,
    why="Adam is momentum and RMSProp together: it averages the gradient, and its square.",
    hint="Return (w, m, s), with m and s as they are before any correction.",
)
def test_adam_memory(probe_adam: Calls) -> None:
    """adam_step keeps the two running averages."""

    def corrected(**given):
        made, t = adam_step(**given), given["t"]
        m, s = made["m"] / (1 - given["beta1"] ** t), made["s"] / (1 - given["beta2"] ** t)
        return made | {"m": m, "s": s}

    probe_adam.match(adam_step, {"corrected-moments-kept": corrected}, only=("m", "s"), atol=1e-7)


@check(
    points=2,
    why="Both averages start at 0. Uncorrected, the first steps are several times too large.",
    hint="t already is the number of this step. With it, the first step has the length lr.",
)
def test_adam_step(probe_adam: Calls) -> None:
    """adam_step corrects the averages before it steps."""
    partly = [partial(adam_step, corrects=which) for which in ((0, 0), (1, 0), (0, 1))]
    typical = {"no-bias-correction": partly, "no-epsilon": without_eps(adam_step)}
    probe_adam.match(adam_step, typical, only=("w",))
