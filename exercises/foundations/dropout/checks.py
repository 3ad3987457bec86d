"""Dropout: random in training, absent in prediction."""

import numpy as np

from lessongrader.checks import Bars, Call, Calls, as_numbers, charge, check, draw, part, remark

SIGMAS = 6  # chance takes a right answer this far out less than once in ten million


def factors(call: Call) -> np.ndarray:
    """What each entry was multiplied by."""
    return call.array(call.inputs["x"].shape) / call.inputs["x"]


def room(rate: float, entries: int) -> float:
    return SIGMAS * np.sqrt(rate * (1 - rate) / entries)


@check(
    points=2,
    why="A mask that never changes only makes a smaller network.",
    hint="Multiply x by a mask such as np.random.random(x.shape) >= rate.",
)
def test_random(probe_training: Calls) -> None:
    """In training, entries are dropped at random."""
    first, second = probe_training.where(lambda call: call.inputs["rate"] == 0.5)
    dropped = factors(first) == 0
    if dropped.all() or not dropped.any():
        first.fail(f"set {'every' if dropped.any() else 'no'} entry to 0")
    if (dropped == dropped[0]).all() or (dropped == dropped[:, :1]).all():
        charge("same-mask", "dropout drops whole rows or columns, not single entries.")
    with part():
        remark("Each row has its own mask.")
    with part():
        if np.array_equal(dropped, factors(second) == 0):
            charge("same-mask", "Called twice on one batch, dropout dropped the same entries.")


@check(
    points=3,
    after=test_random,
    why="The rate is how the strength of the regularisation is set.",
    hint="np.random.random is uniform from 0 to 1; np.random.randn is not.",
)
def test_share(probe_training: Calls) -> None:
    """The share that is dropped is the rate."""
    # A rate of 0 comes last, since it tells least about the cause.
    calls = sorted(probe_training, key=lambda call: not call.inputs["rate"])
    shares = {}
    for call in calls:
        rate, entries = call.inputs["rate"], call.inputs["x"].size
        share = shares[f"rate {rate:g}"] = 100 * np.mean(factors(call) == 0)
        if abs(share / 100 - rate) > room(rate, entries):
            swapped = abs(share / 100 - (1 - rate)) <= room(rate, entries)
            problem = f"dropped {share:.1f}% of {entries:,} entries, not about {rate:.0%}"
            call.fail(problem, "rate-kept" if swapped else None)
    draw(Bars(title="The share that you drop", values=dict(sorted(shares.items())), unit="%"))
    remark(f"Right at {len(shares)} rates.")


@check(
    points=3,
    after=test_random,
    why="The next layer must get inputs of the same size in training as in prediction.",
    hint="If a share of 1 - rate is left, each of them must count 1 / (1 - rate) times.",
)
def test_expected_value(probe_training: Calls) -> None:
    """The expected value is kept."""
    for call in probe_training.where(lambda call: call.inputs["rate"]):
        made = factors(call)
        left = made[made != 0]
        if not left.size:
            continue  # a wrong share, which has been charged
        if not np.allclose(left, left[0], rtol=1e-3):
            call.fail("did not scale the entries that are left by one factor")
        # A wrong share has been charged, so a factor that suits it is as good as the task's.
        suits_rate = np.isclose(left[0] * (1 - call.inputs["rate"]), 1, rtol=1e-3)
        kept = left.size / made.size
        if not suits_rate and abs(1 / left[0] - kept) > room(kept, made.size):
            call.fail(
                f"kept {kept:.0%} of the entries and multiplied them by {left[0]:.4g}, so the "
                f"expected value is {made.mean():.2f} times what it was",
                "survivors-not-scaled" if np.isclose(left[0], 1) else None,
            )
    remark("The entries that are left make up for those that are dropped.")


@check(
    points=2,
    after=test_random,
    why="Otherwise one input would get another, and a worse, answer each time.",
    hint="Begin with: if not training: return x",
)
def test_prediction(probe_prediction: Calls) -> None:
    """In prediction nothing changes."""
    for call in probe_prediction:
        values = as_numbers(call.value)
        if values is not None and (zeros := int(np.sum(values == 0))):
            call.fail(f"set {zeros} of {values.size} entries to 0", "dropout-in-prediction")
    scaled = [lambda x, rate, training, p=p: x * (1 - rate) ** p for p in (1, -1)]
    probe_prediction.match(lambda x, rate, training: x, {"scaled-in-prediction": scaled})
