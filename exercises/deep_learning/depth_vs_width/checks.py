"""Depth against width: three ways to spend 112 neurons, five seeds each."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean, median

from lessongrader.checks import (
    Bands,
    Run,
    Runs,
    Score,
    Shown,
    avoid,
    blocked,
    charge,
    charts,
    check,
    draw,
    expect,
    fail,
    figure,
    part,
    require,
)

SEEDS = 5
ARCHITECTURES: dict[str, Callable[[tuple[int, ...]], bool]] = {
    "one layer of 112": lambda hidden: len(hidden) == 1 and 100 <= hidden[0] <= 125,
    "64-32-16": lambda hidden: hidden == (64, 32, 16),
    "six layers of 19": lambda hidden: len(hidden) == 6 and all(16 <= n <= 22 for n in hidden),
}


def seeds_of(networks: Runs, name: str) -> list[Run]:
    """The runs that one loop made, if there is such a loop; otherwise the five soundest."""
    found = networks.where(lambda run: run.is_dense and ARCHITECTURES[name](run.hidden))
    if not len(found):
        found.missing(f"network with {name}")
    loops: dict[object, list[Run]] = defaultdict(list)
    for run in found:
        loops[run.site].append(run)
    soundest = sorted(found, key=lambda run: (run.faults, -run.order))[:SEEDS]
    chosen = min(
        reversed([runs for runs in loops.values() if len(runs) >= SEEDS] or [soundest]),
        key=lambda runs: (len({run.start for run in runs}) < SEEDS, max(r.faults for r in runs)),
    )
    for run in chosen:
        run.consider()
    return chosen


def scores_of(runs: list[Run]) -> list[Score]:
    if not all(run.test for run in runs):
        blocked("This needs a test score for every run.")
    return [run.test for run in runs if run.test]


@check(
    points=2,
    why="With the number of neurons held equal, any difference is down to depth.",
    hint="Build the three from the widths (112,), (64, 32, 16) and (19,) * 6, with ReLU.",
)
def test_architectures(networks: Runs) -> None:
    """The three architectures are trained."""
    for name in ARCHITECTURES:
        with part():
            for run in seeds_of(networks, name):
                run.require_classifier()
                require("linear" not in run.hidden_activations, "A hidden layer has no activation.")


@check(
    points=2,
    why="One run of each would mostly compare luck.",
    hint="Loop over five seeds, and build a new model inside the loop.",
)
def test_five_seeds(networks: Runs) -> None:
    """Each is trained five times, from different starting weights."""
    for name in ARCHITECTURES:
        with part():
            runs = seeds_of(networks, name)
            avoid(runs, "refit-trained-model")
            starts = len({run.start for run in runs})
            if starts < min(len(runs), SEEDS):
                message = f"The {len(runs)} runs with {name} began in only {starts} way(s)."
                charge("same-seed", f"{message} Equal starting weights hide the spread of luck.")
            expect(len(runs), f"the number of runs with {name}").at_least(SEEDS)


@check(points=1, why="Features of very different sizes make gradient descent erratic.")
def test_scaled(networks: Runs) -> None:
    """All train on features scaled with the training rows alone."""
    for name in ARCHITECTURES:
        with part():
            avoid(seeds_of(networks, name), "unscaled-input", "scaler-fit-on-test")


@check(
    points=1,
    why="Each network should be judged at its best, chosen without the test rows.",
    hint="Pass validation_split=0.2 and callbacks=[EarlyStopping(restore_best_weights=True)].",
)
def test_stops_early(networks: Runs) -> None:
    """All stop early, on validation rows of their own."""
    for name in ARCHITECTURES:
        with part():
            runs = seeds_of(networks, name)
            avoid(runs, "no-validation", "test-as-validation")
            require(
                all(run.stops_early for run in runs),
                "No early stopping watched a validation metric.",
            )


@check(points=2, why="Scores can be compared only when they come from the same unseen rows.")
def test_same_test_rows(networks: Runs) -> None:
    """Every run is scored on held-out rows, the same for each architecture."""
    splits = []
    for name in ARCHITECTURES:
        with part():
            runs = seeds_of(networks, name)
            avoid(runs, "test-in-training", "test-not-evaluated", "test-scaled-differently")
            avoid([run for run in runs if not run.test], "train-metric-reported")
            splits.append({frozenset(score.ids.tolist()) for score in scores_of(runs)})
            if not (splits[-1] <= splits[0] or splits[0] <= splits[-1]):
                charge(
                    "unequal-comparison",
                    "The architectures were scored on different test rows. On so small a table, "
                    "the choice of rows moves accuracy more than the architecture does.",
                )


@check(
    points=1,
    why="Whichever wins, all three should learn the table about equally well.",
    hint="Check that each row still has its own label, and give early stopping some patience.",
)
def test_accuracy(networks: Runs, bands: Bands) -> None:
    """Each architecture reaches the accuracy of correct solutions."""
    accuracies = {}
    for name in ARCHITECTURES:
        with part():
            runs = seeds_of(networks, name)
            for run in runs:
                run.require_data("churn")
            accuracies[name] = [score.accuracy for score in scores_of(runs)]
            mean = figure(f"{name}: mean test accuracy", fmean(accuracies[name]))
            expect(mean, f"the mean test accuracy with {name}").at_least(bands[name])
    if accuracies:
        draw(
            charts.by_category(
                "Test accuracy by architecture and seed", "test accuracy", accuracies
            )
        )


@check(
    points=1,
    why="A comparison that is not shown convinces nobody.",
    hint="Print the mean and the spread of each architecture's five test accuracies.",
)
def test_reported(networks: Runs, shown: Shown) -> None:
    """Each architecture's test accuracy is shown."""
    for name in ARCHITECTURES:
        with part():
            runs = seeds_of(networks, name)
            scores, since = (
                scores_of(runs),
                min((run.site for run in runs), key=lambda s: s.running),
            )
            if not all(score.is_known for score in scores) and not runs[0].dataset:
                require(shown.has_shares(since), "No accuracy is printed or plotted.")
                continue
            values = [score.accuracy for score in scores]
            summed_up = any(shown.has(summary(values), since) for summary in (fmean, median))
            each = all(shown.has(value, since) for value in values)
            if not (summed_up or each):
                avoid(runs, "train-metric-reported")
                fail(f"The test accuracy with {name} is not printed or plotted.")
