"""In PyTorch's words, the fixes of `findings.KINDS` that name something of Keras."""

_BEST_WEIGHTS = (
    "Whenever the validation loss improves, keep best = copy.deepcopy(model.state_dict()). After "
    "the loop, call model.load_state_dict(best)."
)

FIXES = {
    "no-validation": "Split the training rows with random_split(), and after each epoch score the "
    "part that you do not train on.",
    "overtrained": f"Train for fewer epochs, or go back to the best one. {_BEST_WEIGHTS}",
    "test-as-validation": "Validate on a part of the training rows (random_split), and keep the "
    "test rows for one score at the end.",
    "test-not-evaluated": "After training, call model.eval(), run the model on the test rows under "
    "torch.no_grad(), and print the score.",
    "refit-trained-model": "Build the model and its optimiser anew before each training.",
    "unscaled-input": "Scale once, before training: use ToTensor() or divide pixels by 255, or "
    "standardise a table's columns. Prepare the test rows in the same way.",
    "test-in-training": "Set the test rows aside first, and give only the others to the training "
    "loop's DataLoader.",
    "best-weights-not-restored": _BEST_WEIGHTS,
    "logits-confused": "End the model in nn.Linear, and give its raw scores to CrossEntropyLoss "
    "(or BCEWithLogitsLoss). Apply softmax (or sigmoid) once, when you want probabilities.",
    "wrong-output-layer": "End in nn.Linear with one output for each class and no activation, for "
    "CrossEntropyLoss; or with a single output for two classes, for BCEWithLogitsLoss.",
    "missing-batch-axis": "Make it a batch of one: image.unsqueeze(0), or x[i:i + 1] in place of "
    "x[i].",
    "too-many-outputs": "End in nn.Linear with one output. Of a recurrent layer just before it, "
    "pass on only the last step.",
    "same-seed": "Call torch.manual_seed(seed) with a different seed before you build each model.",
    "non-finite-values": "Check the inputs with torch.isfinite(x).all(), and look for a division "
    "by 0. If they are finite, lower the learning rate.",
    "class-missing": "Shuffle before you split, as random_split() does. A slice takes the rows as "
    "they come.",
    "frozen-layers": "Leave requires_grad on for these layers. Freeze only layers that have been "
    "trained before.",
}
