"""Model-written answers to the templates' tasks, in styles other than the references'."""

from pathlib import Path

import pytest

from lessongrader.authoring.scaffold import scaffold
from lessongrader.result.model import Outcome

ANSWERS = Path(__file__).parents[2] / "fixtures/submissions/kinds"
# For each wrong answer: the checks that fail, and the mistakes that cost points.
WRONG = {
    "classifier": {
        "digit_as_a_number": ("network", "wrong-output-layer"),
        "two_hidden_layers": ("network", ""),
        "validated_on_the_test_images": ("prepared", "test-as-validation"),
    },
    "convnet": {
        "only_cropped": ("augmented", ""),
        "own_drawings": ("convolution", "wrong-dataset"),
        "pooled_before_augmenting": ("accuracy", "test-in-training"),
        "rotated_test_images_added": ("accuracy", "test-in-training"),
        "test_not_rescaled": ("prepared", "test-scaled-differently"),
    },
    "function": {
        "sample_deviation": ("function", ""),
        "transposed_flats": ("variable", ""),
        "variance": ("class", ""),
    },
    "loop": {
        "batches_of_all_rows": ("accuracy", "test-in-training"),
        "train_on_batch": ("loop", ""),
        "update_outside_the_batches": ("loop accuracy", "too-few-updates"),
    },
    "regression": {
        "broadcast_errors": ("reported", "misreported-figure"),
        "evaluate_in_scaled_units": ("reported", "error-in-scaled-units"),
        "prices_shuffled_apart": ("error", "labels-misaligned"),
    },
    "search": {
        "folds_of_all_rows": ("untouched", "tuned-on-test"),
        "loop_on_the_test_rows": ("searched untouched", "tuned-on-test"),
        "one_setting": ("searched", ""),
        "own_folds_of_all_rows": ("untouched", "tuned-on-test"),
    },
    "text": {
        "bag_of_words": ("embedding validated", "no-validation"),
        "split_twice": ("accuracy", "test-in-training"),
        "two_vocabularies": ("accuracy", ""),
    },
    "transfer": {
        "never_frozen": ("frozen fine-tuned", ""),
        "only_the_whole_unfrozen": ("fine-tuned", ""),
        "test_as_validation": ("prepared", "test-as-validation"),
        "tuned_faster": ("fine-tuned", ""),
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", WRONG)
def test_each_answer_is_judged_rightly_with_nothing_undecided(kind, tmp_path, grade_class):
    scaffold(tmp_path, "week", "task", kind)
    files = {
        path.name.replace("_", "-"): path.read_text() for path in (ANSWERS / kind).glob("*.py")
    }
    results = grade_class(files, "task", course=tmp_path)
    right = [result for name, result in results.items() if name.startswith("right")]
    assert len(right) >= 5
    assert [(r.score, r.mistakes) for r in right] == [(r.max_score, ()) for r in right]
    assert not any(result.undecided_points for result in results.values())

    def verdict(name):
        result = results[f"wrong-{name.replace('_', '-')}"]
        lost = (c for c in result.checks if c.outcome in (Outcome.FAILED, Outcome.PARTIAL))
        charged = (mistake.id for mistake in result.mistakes if mistake.charged)
        return " ".join(check.id.partition("/")[2] for check in lost), " ".join(charged)

    assert {name: verdict(name) for name in WRONG[kind]} == WRONG[kind]


@pytest.mark.slow
def test_a_small_or_late_leak_under_own_augmentation_does_not_pass(tmp_path, grade_class):
    scaffold(tmp_path, "week", "task", "convnet")
    honest = (ANSWERS / "convnet/right_offline_pil_gray_pt.py").read_text()
    fit = "rede.fit(X, rotulos(treino * 3), epochs=5,"
    stages = (
        "for cs in {}:\n"
        "  rede.fit(matriz([variar(abrir(c)) for c in cs * 3]), rotulos(cs * 3), epochs=3,"
    )
    files = {
        "small.py": honest.replace(fit, stages.format("[treino + teste[::12]]")),
        "late.py": honest.replace(fit, stages.format("[treino, treino + teste]")),
    }
    results = grade_class(files, "task", course=tmp_path)
    assert (results["small"].undecided_points, results["small"].mistakes) == (2, ())
    assert [mistake.id for mistake in results["late"].mistakes] == ["test-in-training"]
