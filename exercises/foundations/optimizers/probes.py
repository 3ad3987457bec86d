"""Single steps from many states, and a whole descent for the chart."""

import numpy as np

from lessongrader.probes import Lab, calls

# Gradients are 0 or far above it, so that it makes no difference where eps goes.
EPS = 1e-10
STEPS = 40


def states(rng, *memories, **settings):
    """A first step from empty memory, and a later one, for each shape and setting."""
    for turn, shape in enumerate((1, 2, 4, (3, 2))):
        for fresh in (True, False):
            w = rng.normal(size=shape).round(2)
            g = (rng.choice([-1, 1], shape) * rng.uniform(0.3, 2, shape)).round(2)
            g.flat[3:4] = 0
            state = {"w": w, "g": g}
            for name in memories:
                low = 0.1 if name == "s" else -1
                state[name] = np.zeros(shape) if fresh else rng.uniform(low, 1, shape).round(2)
            if "beta1" in settings:
                state["t"] = 1 if fresh else (2, 5, 30, 400)[turn]
            chosen = {name: values[turn % len(values)] for name, values in settings.items()}
            yield state | {"lr": (0.1, 0.5, 0.05)[turn % 3]} | chosen


@calls("sgd_step")
def probe_sgd(rng):
    return states(rng)


@calls("momentum_step")
def probe_momentum(rng):
    return states(rng, "v", beta=(0.9, 0.5))


@calls("adagrad_step")
def probe_adagrad(rng):
    return states(rng, "s", eps=[EPS])


@calls("rmsprop_step")
def probe_rmsprop(rng):
    return states(rng, "s", rho=(0.9, 0.7), eps=[EPS])


@calls("adam_step")
def probe_adam(rng):
    return states(rng, "m", "s", beta1=(0.9, 0.8), beta2=(0.999, 0.99), eps=[EPS])


@calls("minibatches")
def probe_minibatches(rng):
    for rows, batch_size in ((2, 1), (3, 2), (3, 5), (4, 2), (10, 4), (60, 16), (64, 32)):
        X = np.arange(rows * 2.0).reshape(rows, 2)
        yield {"X": X, "y": np.arange(rows * 1.0), "batch_size": batch_size}


def probe_descent(lab: Lab):
    """Where each optimiser goes in a narrow valley, (x^2 + 15 y^2) / 2."""
    optimisers = {
        "sgd_step": (0, lambda t: (0.1,)),
        "momentum_step": (1, lambda t: (0.1, 0.6)),
        "adagrad_step": (1, lambda t: (0.1, EPS)),
        "rmsprop_step": (1, lambda t: (0.1, 0.9, EPS)),
        "adam_step": (2, lambda t: (t, 0.1, 0.9, 0.999, EPS)),
    }

    def descend(step, memories, settings):
        w, memory, costs = np.array([3.0, 1.0]), list(np.zeros((memories, 2))), []
        for t in range(1, STEPS + 1):
            costs.append(float(w**2 @ [1, 15] / 2))
            made = step(w, w * [1, 15], *memory, *settings(t))
            w, *memory = map(np.asarray, made if memories else [made])
        return costs

    return {name: lab.call(descend, lab.function(name), *how) for name, how in optimisers.items()}
