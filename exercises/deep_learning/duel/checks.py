"""The duel: the example network against gradient boosting, on equal terms."""

from lessongrader.checks import (
    Bands,
    Bars,
    Run,
    Runs,
    Wanted,
    avoid,
    charge,
    check,
    draw,
    expect,
    figure,
    remark,
    same_rows,
    standard,
)

NETWORK = Wanted(
    "network",
    data=("churn", None),
    sign=lambda run: run.is_timed or run.threshold or run.shows("F1"),
    called=r"neur|net(?![a-z]*ion)|(?<![a-z])[ad]?nn(?![a-z])|mlp|keras",
)
BOOSTER = Wanted(
    "booster",
    families=("HistGradientBoostingClassifier", "LGBMClassifier", "Booster"),
    called=r"boost|(?<![a-z])[hl]?gb|lightgbm|tree",
)
BOTH = [NETWORK, BOOSTER]

test_example_network = standard.recipe(NETWORK, 64, 32, 16, dropout=True, outputs=1, points=1)
test_scaled = standard.scaled(NETWORK, on_test=False, points=1)
test_stops_early = standard.stops_early(NETWORK, restores=True, points=1)


@check(
    points=1,
    each=BOOSTER,
    why="On small tables, boosted trees are the model to beat.",
    hint="Fit HistGradientBoostingClassifier() or LGBMClassifier() on the training rows.",
)
def test_booster(run: Run) -> None:
    """A gradient-boosting classifier is trained."""
    remark(f"{run.shape} was fitted.")


@check(points=2, why="Scores can be compared only when they come from the same unseen rows.")
def test_equal_terms(runs: Runs) -> None:
    """Both predict the same held-out rows."""
    network, booster = map(runs.pick, BOTH)
    avoid([network, booster], "test-in-training", "test-scaled-differently")
    ours, theirs = network.require_tested(), booster.require_tested()
    # Rows of an unknown table cannot be followed through a scaler, so they are only counted.
    is_traced = network.dataset and booster.dataset
    if not (same_rows(ours.ids, theirs.ids) if is_traced else len(ours.ids) == len(theirs.ids)):
        charge(
            "unequal-comparison",
            "The two models were scored on different test rows. On so small a table, the choice "
            "of rows moves F1 more than the choice of model does.",
            theirs.site,
        )
    if (cut := network.threshold) is not None:
        charge(
            "unequal-comparison",
            f"The network's output was cut at about {cut:.2f}, and the booster's at 0.5. A "
            "threshold moves F1, so part of any difference comes from that.",
            ours.site,
        )


test_f1_reported = standard.reported(
    BOTH,
    "F1",
    points=2,
    why="Most customers stay, so accuracy flatters; F1 looks at the ones who leave.",
    hint="Print f1_score(y_test, predicted) for each model, with no `average`.",
)


@check(
    points=1,
    each=BOTH,
    why="Either may win, but both should have learnt the table.",
    hint="Give early stopping some patience, and leave the learning rates as they are.",
)
def test_f1(run: Run, case: Wanted, runs: Runs, bands: Bands) -> None:
    """On new customers, both reach the F1 of correct solutions."""
    run.require_data("churn")
    tests = {e.what: r.test for e in BOTH for r in runs.find(e) if r.test and r.test.is_known}
    scores = {name: figure(f"{name}: test F1", test.f1()) for name, test in tests.items()}
    if scores:
        draw(Bars(title="Test F1", values=scores))
    expect(run.fresh.f1(), f"the {case.what}'s F1 on new customers").at_least(
        bands[f"{case.what} F1"]
    )


@check(
    points=1,
    each=BOTH,
    why="Training time is a cost, and perf_counter is the clock made for measuring it.",
    hint="Read time.perf_counter() just before and just after each training, and subtract.",
)
def test_timed(run: Run, runs: Runs) -> None:
    """Both trainings are timed."""
    if times := {e.what: r.seconds_taken for e in BOTH for r in runs.find(e) if r.seconds_taken}:
        draw(Bars(title="Training time, by your own clock", values=times, unit="s"))
    run.require_timed()
