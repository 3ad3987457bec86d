"""The mistakes that feedback can name. Their ids are public."""

from dataclasses import dataclass

from lessongrader.evidence.records import Site
from lessongrader.judge import pytorch_fixes


@dataclass(frozen=True)
class Kind:
    title: str
    fix: str
    harms_results: bool = False  # explains a result that falls short of its band
    case_of: str = ""  # a more general mistake, so that a check which avoids that avoids this too


KINDS = {
    "no-validation": Kind(
        "No validation data",
        "Pass validation_split to fit(), or validation_data made of rows that you do not train on.",
    ),
    "overtrained": Kind(
        "Trained long past the best epoch",
        "Train for fewer epochs, or add EarlyStopping(restore_best_weights=True).",
    ),
    "test-as-validation": Kind(
        "Test rows used for validation",
        "Validate on a part of the training rows (validation_split), and keep the test rows for "
        "one score at the end.",
    ),
    "prose-disagrees": Kind(
        "A figure in the text matches nothing measured",
        "Run the whole file again and quote what it prints, or say where the figure comes from.",
    ),
    "unequal-comparison": Kind(
        "Models compared on unequal terms",
        "Split the data once, before any model is built, and give every model the same rows and "
        "the same threshold.",
    ),
    "test-not-evaluated": Kind(
        "The test set was never scored",
        "After training, call evaluate() or predict() on the test rows and print the score.",
    ),
    "refit-trained-model": Kind(
        "A trained model was fitted again",
        "Build the model anew before each fit(). Compiling again does not reset the weights.",
    ),
    "unscaled-input": Kind(
        "Inputs not scaled",
        "Scale once, before fit(): divide pixels by 255, or standardise a table's columns. "
        "Prepare the test rows in the same way.",
        harms_results=True,
    ),
    "test-scaled-differently": Kind(
        "Test inputs prepared differently",
        "Put the test rows through exactly the steps that the training rows went through.",
        harms_results=True,
    ),
    "test-in-training": Kind(
        "Trained on test rows", "Set the test rows aside first, and pass only the others to fit()."
    ),
    "tuned-on-test": Kind(
        "Models compared on the test set",
        "Compare models on validation rows, or on folds of the training rows. "
        "Score the test set once, with the winner.",
    ),
    "best-weights-not-restored": Kind(
        "Early stopping kept the last weights, not the best",
        "Pass restore_best_weights=True to EarlyStopping.",
    ),
    "scaler-fit-on-test": Kind(
        "The scaler saw test rows",
        "Split first. Then fit_transform() the training rows, and only transform() the test rows.",
    ),
    "logits-confused": Kind(
        "Logits and probabilities mixed up",
        "Apply softmax (or sigmoid) exactly once: in the last layer with the default loss, or in "
        "the loss with from_logits=True, and then yourself when you want probabilities.",
        harms_results=True,
    ),
    "wrong-output-layer": Kind(
        "The output layer does not fit the classes",
        "End in one softmax unit for each class, or in a single sigmoid unit for two classes.",
        harms_results=True,
    ),
    "missing-batch-axis": Kind(
        "One example passed without a batch axis",
        "Make it a batch of one: image[np.newaxis], or x[i:i + 1] in place of x[i].",
    ),
    "train-metric-reported": Kind(
        "A training score shown as the result",
        "Report the score on the rows that were held out, which the model has never trained on.",
    ),
    "same-seed": Kind(
        "Runs that start from the same weights",
        "Call keras.utils.set_random_seed(seed) with a different seed before you build each model.",
    ),
    "wrong-dataset": Kind("Another data set", "Train on the data set that the task names."),
    "misreported-figure": Kind(
        "A figure is shown under the wrong name",
        "Show each figure or curve under its own name, straight from the call that computes it.",
    ),
    "labels-misaligned": Kind(
        "The labels are not those of the rows",
        "Keep rows and labels together: shuffle or split both in one call, or index both with the "
        "same array, and pass x_test with y_test.",
        harms_results=True,
    ),
    "untrained-model-used": Kind(
        "An untrained model is used",
        "Score and save the very object that you trained. Building or cloning a model gives new, "
        "random weights.",
    ),
    "non-finite-values": Kind(
        "NaN or infinity in the training",
        "Check the inputs with np.isfinite(x).all(), and look for a division by 0. If they are "
        "finite, lower the learning rate.",
        harms_results=True,
    ),
    "class-missing": Kind(
        "A class is missing from the training rows",
        "Shuffle before you split, as train_test_split(x, y, stratify=y) does. validation_split "
        "takes the last rows as they come.",
        harms_results=True,
    ),
    "identical-start": Kind(
        "The units of a layer start equal",
        "Leave the initialiser at its default. Random weights let each unit learn something else.",
        harms_results=True,
    ),
    "frozen-layers": Kind(
        "Layers that never learn",
        "Leave these layers trainable. Freeze only layers that have been trained before.",
        harms_results=True,
    ),
    "learning-rate-too-high": Kind(
        "The learning rate is too high",
        "Start from the optimiser's default (0.001 for Adam), and change it by factors of 3.",
        harms_results=True,
    ),
    "learning-rate-too-low": Kind(
        "The learning rate is too low",
        "Start from the optimiser's default (0.001 for Adam), and change it by factors of 3.",
        harms_results=True,
    ),
    "too-few-updates": Kind(
        "Too few updates of the weights",
        "Each batch gives one update. Use smaller batches, more epochs, or all the training rows.",
        harms_results=True,
    ),
    "squashed-output": Kind(
        "The output cannot reach the targets",
        "Leave the last layer without an activation, or scale the targets into its range.",
        harms_results=True,
    ),
    "classification-loss": Kind(
        "A classifier's loss for a number",
        'To predict a number, use a regressor, or the loss "mse", "mae" or "huber".',
        harms_results=True,
    ),
    "too-many-outputs": Kind(
        "Several outputs for one target",
        "End in Dense(1). A recurrent layer just before it needs return_sequences=False.",
    ),
    "error-in-scaled-units": Kind(
        "An error shown in scaled units",
        "Undo the target's scaling on the predictions, with inverse_transform() or by hand, and "
        "compare those with the unscaled test targets.",
    ),
    "shuffled-series": Kind(
        "A time series was split at random",
        "Train on the earlier part and test on the later: slice at one point in time, or pass "
        "shuffle=False to train_test_split().",
    ),
    "dropout-too-high": Kind(
        "The dropout rate is too high",
        "The rate is the share of units that is dropped, not kept. Use 0.1 to 0.5.",
        harms_results=True,
    ),
    "gradients-not-zeroed": Kind(
        "Gradients never zeroed",
        "Call optimizer.zero_grad() for every batch, before loss.backward().",
        harms_results=True,
    ),
    "scored-in-training-mode": Kind(
        "Scored in training mode",
        "Call model.eval() before you validate, test or predict, and model.train() before you "
        "train on. Give F.dropout training=self.training.",
    ),
    "softmax-before-loss": Kind(
        "Softmax before the loss",
        "End the model in nn.Linear, and give its raw scores to CrossEntropyLoss. Apply softmax "
        "only afterwards, when you want probabilities.",
        harms_results=True,
        case_of="logits-confused",
    ),
    "optimizer-holds-other-model": Kind(
        "The optimiser holds another model's parameters",
        "Make a new optimiser from model.parameters() each time that you build the model.",
        harms_results=True,
    ),
}


@dataclass(frozen=True)
class Finding:
    """A mistake that was made, with its cause in this run."""

    id: str
    message: str
    site: Site | None = None
    own: Kind | None = None  # for a mistake that an exercise defines

    @property
    def kind(self) -> Kind:
        return self.own or KINDS[self.id]

    def fix(self, framework: str) -> str:
        is_reworded = framework == "pytorch" and not self.own and self.id in pytorch_fixes.FIXES
        return pytorch_fixes.FIXES[self.id] if is_reworded else self.kind.fix
