"""The duel: the example network against gradient boosting, on equal terms."""

from collections.abc import Callable

import pytest

from lessongrader.checks import (
    Bands,
    Bars,
    Estimator,
    Run,
    Runs,
    Score,
    Shown,
    avoid,
    blocked,
    charge,
    check,
    draw,
    expect,
    figure,
    part,
    remark,
    require,
    same_rows,
)

HIDDEN = (64, 32, 16)
BOOSTERS = {"HistGradientBoostingClassifier", "LGBMClassifier", "Booster"}


def share_a_test(run: Run, model: Estimator) -> bool:
    return bool(run.test and model.test and same_rows(run.test.ids, model.test.ids))


def shows_f1(run: Run) -> bool:
    return bool(run.test and run.test.is_known and run.context.shown.has(run.test.f1(), run.site))


class Rivals:
    """The two models, each chosen with an eye to the other."""

    def __init__(self, networks: Runs, estimators: list[Estimator]) -> None:
        self.networks = networks
        self.boosters = [model for model in estimators if BOOSTERS.intersection(model.families)]

    def network(self) -> Run:
        return self.networks.best(
            "network on a table",
            lambda run: (run.hidden == HIDDEN) + run.has_dropout + run.is_timed + shows_f1(run),
            lambda run: run.is_timed + shows_f1(run),
            lambda run: any(share_a_test(run, model) for model in self.boosters),
        )

    def booster(self) -> Estimator:
        if not self.boosters:
            blocked("This needs the booster, which was not found.")
        model = max(
            reversed(self.boosters),
            key=lambda model: (
                bool(model.test) + model.is_timed,
                any(share_a_test(run, model) for run in self.networks),
                -model.faults,
                "HistGradientBoostingClassifier" in model.families,
            ),
        )
        model.consider()
        return model

    def each(self) -> dict[str, Callable[[], Run | Estimator]]:
        return {"network": self.network, "booster": self.booster}


@pytest.fixture
def rivals(networks: Runs, estimators: list[Estimator]) -> Rivals:
    return Rivals(networks, estimators)


def score_of(model: Run | Estimator) -> Score:
    return model.test or blocked("This needs predictions for the test rows.")


@check(
    points=1,
    why="The duel is between the lesson's network and a booster.",
    hint="Dense 64, 32 and 16 with ReLU, Dropout between them, and Dense(1, activation='sigmoid').",
)
def test_example_network(rivals: Rivals) -> None:
    """The example network is trained."""
    run = rivals.network()
    run.require_recipe(*HIDDEN)
    require(run.has_dropout, "The network has no Dropout layer with a rate above 0.")
    require(run.output and run.output.units == 1, "The task asks for a single output unit.")
    remark(f"{run.shape} with Dropout, trained for {run.epochs} epochs.")


@check(points=1, why="A network needs scaled features, which is part of its cost in this duel.")
def test_scaled(rivals: Rivals) -> None:
    """The network trains on features scaled with the training rows alone."""
    avoid(rivals.network(), "unscaled-input", "scaler-fit-on-test")


@check(
    points=1,
    why="The network should enter the duel at its best, chosen without the test rows.",
    hint="Pass validation_split=0.2 and callbacks=[EarlyStopping(restore_best_weights=True)].",
)
def test_stops_early(rivals: Rivals) -> None:
    """The network stops early, on validation rows of its own, and gets its best weights back."""
    run = rivals.network()
    avoid(run, "no-validation", "test-as-validation", "best-weights-not-restored")
    require(run.stops_early, "No early stopping watched a validation metric.")


@check(
    points=1,
    why="On small tables, boosted trees are the model to beat.",
    hint="Fit sklearn.ensemble.HistGradientBoostingClassifier() on the training rows.",
)
def test_booster(rivals: Rivals, estimators: list[Estimator]) -> None:
    """A gradient-boosting classifier is trained."""
    others = ", ".join(dict.fromkeys(model.families[0] for model in estimators if model.families))
    found = f" The file fits: {others}." if others else ""
    require(rivals.boosters, f"Found no HistGradientBoostingClassifier or LightGBM model.{found}")
    remark(f"{rivals.booster().families[0]} was fitted.")


@check(points=2, why="Scores can be compared only when they come from the same unseen rows.")
def test_equal_terms(rivals: Rivals) -> None:
    """Both predict the same held-out rows."""
    run, booster = rivals.network(), rivals.booster()
    avoid([run, booster], "test-in-training", "test-not-evaluated", "test-scaled-differently")
    for name, model in (("network", run), ("booster", booster)):
        if not model.test:
            charge("test-not-evaluated", f"The {name} never predicts the test rows.", model.site)
    ours, theirs = score_of(run), score_of(booster)
    # Rows of an unknown table cannot be followed through a scaler, so they are only counted.
    if not (share_a_test(run, booster) if run.dataset else len(ours.ids) == len(theirs.ids)):
        charge(
            "unequal-comparison",
            "The two models were scored on different test rows. On so small a table, the choice "
            "of rows moves F1 more than the choice of model does.",
            theirs.site,
        )
    if (cut := run.threshold) is not None:
        charge(
            "unequal-comparison",
            f"The network's output was cut at about {cut:.2f}, and the booster's at 0.5. A "
            "threshold moves F1, so part of any difference comes from that.",
            ours.site,
        )


@check(
    points=2,
    why="Most customers stay, so accuracy flatters; F1 looks at the ones who leave.",
    hint="Print f1_score(y_test, predicted) for each model, to two decimals or more.",
)
def test_f1_reported(rivals: Rivals, shown: Shown) -> None:
    """Both test F1 scores are shown."""
    for name, pick in rivals.each().items():
        with part():
            model = pick()
            score = score_of(model)
            if not model.dataset or (isinstance(model, Run) and model.threshold is not None):
                require(shown.has_shares(model.site), "No F1 score is printed or plotted.")
                continue
            leavers, stayers, share = score.f1(1), score.f1(0), float(score.truth.mean())
            averages = (leavers + stayers) / 2, share * leavers + (1 - share) * stayers
            is_shown = shown.has(leavers, model.site) or any(
                shown.has(average, model.site)
                for average in averages
                if abs(average - score.accuracy) > 0.005
            )
            require(is_shown, f"The {name}'s test F1, {leavers:.3f}, is not printed or plotted.")


@check(
    points=1,
    why="Either may win, but both should have learnt the table.",
    hint="Check that each row still has its own label, and give early stopping some patience.",
)
def test_f1(rivals: Rivals, bands: Bands) -> None:
    """Both reach the F1 of correct solutions."""
    scores = {}
    for name, pick in rivals.each().items():
        with part():
            model = pick()
            model.require_data("churn")
            scores[name] = figure(f"{name}: test F1", score_of(model).f1())
            expect(scores[name], f"the {name}'s test F1").at_least(bands[f"{name} F1"])
    if scores:
        draw(Bars(title="Test F1", values=scores))


@check(
    points=1,
    why="Training time is a cost, and perf_counter is the clock made for measuring it.",
    hint="Read time.perf_counter() just before and just after each fit(), and subtract.",
)
def test_timed(rivals: Rivals) -> None:
    """Both trainings are timed."""
    seconds = {}
    for name, pick in rivals.each().items():
        with part():
            model = pick()
            seconds[name] = round(min(max(0.0, model.seconds), 1e6), 3)
            require(model.is_timed, f"No interval of time.perf_counter spans the {name}'s fit().")
    if seconds:
        draw(Bars(title="Training time in the grader's run", values=seconds, unit="s"))
