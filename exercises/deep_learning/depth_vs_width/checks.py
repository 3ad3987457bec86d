"""Depth against width: three ways to spend 112 neurons, five seeds each."""

from functools import partial

from lessongrader.checks import (
    Bands,
    Run,
    Runs,
    Wanted,
    avoid,
    charge,
    charts,
    check,
    draw,
    expect,
    figure,
    mean,
    require,
    standard,
)

SEEDS = 5


def has_layers(count: int, fewest: int, most: int, run: Run) -> bool:
    return (
        run.is_dense and len(run.hidden) == count and all(fewest <= n <= most for n in run.hidden)
    )


seeds = partial(Wanted, data=("churn", None), count=SEEDS)
ARCHITECTURES = [
    seeds(
        "network with one layer of 112", where=partial(has_layers, 1, 100, 125), called="112|wide"
    ),
    seeds("network with 64-32-16", hidden=(64, 32, 16), called=r"64\D+32"),
    seeds("network with six layers of 19", where=partial(has_layers, 6, 16, 22), called="19|six"),
]


@check(
    points=2,
    each=ARCHITECTURES,
    why="With the number of neurons held equal, any difference is down to depth.",
    hint="Build the three from the widths (112,), (64, 32, 16) and (19,) * 6, with ReLU.",
)
def test_architectures(group: list[Run]) -> None:
    """The three architectures are trained."""
    for run in group:
        run.require_classifier()
        require("linear" not in run.hidden_activations, "A hidden layer has no activation.")


@check(
    points=2,
    each=ARCHITECTURES,
    why="One run of each would mostly compare luck.",
    hint="Loop over five seeds, and build a new model inside the loop.",
)
def test_five_seeds(group: list[Run], case: Wanted) -> None:
    """Each is trained five times, from different starting weights."""
    avoid(group, "refit-trained-model")
    if len(group) < SEEDS and len({score.weights for score in group[0].scores}) == SEEDS:
        charge("refit-trained-model", f"One {case.what} is trained on and on, never afresh.")
    if (starts := len({run.start for run in group})) < min(len(group), SEEDS):
        message = f"The {len(group)} runs of the {case.what} began in only {starts} way(s)."
        charge("same-seed", f"{message} Equal starting weights hide the spread of luck.")
    expect(len(group), f"the number of runs of the {case.what}").at_least(SEEDS)


test_scaled = standard.scaled(ARCHITECTURES, on_test=False, points=1)
test_stops_early = standard.stops_early(ARCHITECTURES, points=1)


@check(points=2, each=ARCHITECTURES, why="Scores compare only if they come from the same rows.")
def test_same_test_rows(group: list[Run], runs: Runs) -> None:
    """Every run is scored on held-out rows, the same for each architecture."""
    avoid(group, "test-in-training", "test-scaled-differently")
    ours = {frozenset(run.require_tested().ids.tolist()) for run in group}
    first = next(filter(None, map(runs.find, ARCHITECTURES)))
    theirs = {frozenset(run.test.ids.tolist()) for run in first if run.test}
    if not (ours <= theirs or theirs <= ours):
        charge(
            "unequal-comparison",
            "The architectures were scored on different test rows. On so small a table, the "
            "choice of rows moves accuracy more than the architecture does.",
        )


@check(
    points=1,
    each=ARCHITECTURES,
    why="Whichever wins, all three should learn the table about equally well.",
    hint="Give early stopping some patience, and leave Adam's learning rate as it is.",
)
def test_accuracy(group: list[Run], case: Wanted, runs: Runs, bands: Bands) -> None:
    """On new customers, each architecture reaches the accuracy of correct solutions."""
    for run in group:
        run.require_data("churn")
    tests = {
        each.what.removeprefix("network with "): [
            r.test.accuracy for r in runs.find(each) if r.test
        ]
        for each in ARCHITECTURES
    }
    if tests[name := case.what.removeprefix("network with ")]:
        figure(f"{name}: mean test accuracy", mean(tests[name]))
        draw(charts.by_category("Test accuracy by architecture and seed", "test accuracy", tests))
    if case is ARCHITECTURES[-1] and all(tests.values()):
        means = [mean(each) for each in tests.values()]
        figure("largest gap between the means", max(means) - min(means))
        apart = max(map(min, tests.values())) - min(map(max, tests.values()))
        figure("gap between the seeds' ranges (0: they overlap)", max(apart, 0))
    fresh = mean(run.fresh.accuracy for run in group)
    expect(fresh, f"the mean accuracy on new customers with {name}").at_least(bands[name])


test_reported = standard.reported(ARCHITECTURES, "accuracy", points=1)
