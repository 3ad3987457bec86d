"""What a printed figure is said to be."""

import pytest

from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Site
from lessongrader.judge.shown import Shown
from lessongrader.result.model import Output

MODELS = {"network": "neural|nn", "booster": "boost|gb"}


def claim_of(text, value=0.812):
    shown = Shown(Evidence(outputs={0: (Output(kind="text", text=text),)}))
    return next((claim for claim in shown.claims(Site()) if claim.share.shows(value)), None)


@pytest.mark.parametrize(
    ("text", "split", "metric"),
    [
        ("Test accuracy: 0.812", "test", "accuracy"),
        ("val_acc=0.812", "validation", "accuracy"),
        ("train acc 0.901, test acc 0.812", "test", "accuracy"),
        ("Test loss: 0.33, accuracy: 0.812", "test", "accuracy"),
        ("81.2% test accuracy", "test", "accuracy"),
        ("Exactitud en prueba: 81,2 %", "test", "accuracy"),
        ("test loss and accuracy: [0.33, 0.812]", "test", None),
        ("      test F1  seconds\nNN      0.812    1.530", "test", "F1"),
        ("| model | val accuracy |\n|---|---|\n| a | 0.812 |", "validation", "accuracy"),
        ("   precision    recall  f1-score\n1      0.700     0.900     0.812", None, "F1"),
        ("Tulos: 0.812", None, None),
    ],
)
def test_a_figure_is_tied_to_its_label_or_its_column(text, split, metric):
    claim = claim_of(text)
    assert (claim.split, claim.metric) == (split, metric)


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("NN 0.700, GB 0.812", "booster"),
        ("0.812 (neural) against 0.700 (boosting)", "network"),
        ("NN against GB: 0.700 0.812", None),
        ("== Boosting ==\ntime 0.300\nF1 0.812", "booster"),
        ("       NN     GB\nF1  0.700  0.812", "booster"),
        ("F1 0.812", None),
    ],
)
def test_a_figure_is_tied_to_the_model_that_it_is_shown_for(text, model):
    assert claim_of(text).about(MODELS) == model


@pytest.mark.parametrize("between", [" ", "\n"])
def test_a_list_of_every_hundredth_claims_nothing(between):
    assert claim_of(between.join(f"{n / 100:.2f}" for n in range(100))) is None


@pytest.mark.parametrize("text", ["accuracy 95 ± 4 %", "accuracy 95 +/- 4%", "accuracy 95 (±4) %"])
def test_a_percent_sign_after_the_spread_serves_the_figure_too(text):
    assert claim_of(text, 0.952).metric == "accuracy"
