"""Calls the student's function on test images, in every form that the task allows."""

from contextlib import suppress
from typing import Any

import keras
import numpy as np

from lessongrader.probes import Lab

NAME = "predict_with_confidence"
SHAPES = ((28, 28), (784,), (28, 28, 1), (1, 784), (1, 28, 28), (1, 28, 28, 1))


def trials(
    lab: Lab, model: Any, forms: dict[str, np.ndarray], inputs: np.ndarray
) -> dict[str, Any]:
    answers: dict[str, list[Any]] = {}
    for form, images in forms.items():
        answers[form] = []
        for image in images:
            answers[form].append(lab.call(lab.function(NAME), model, image.copy()))
            if "error" in answers[form][-1]:
                break
    return {"outputs": np.asarray(model(inputs, training=False)), "answers": answers}


def relabelled(model: Any) -> Any:
    """A copy that gives every class another's score; None if the model cannot be copied."""
    with suppress(Exception):
        copy = keras.models.clone_model(model)
        *body, kernel, bias = model.get_weights()
        copy.set_weights([*body, np.roll(kernel, 3, axis=-1), np.roll(bias, 3, axis=-1)])
        return copy
    return None


def probe_function(lab: Lab) -> dict[str, Any]:
    trained = lab.trained("mnist", "fashion-mnist", used_in=NAME)
    if not (trained and lab.function(NAME)):
        return {"is_defined": bool(lab.function(NAME))}
    data = lab.dataset(trained.dataset)
    # Images on which the model hesitates, so that all four figures matter.
    rows = np.arange(data.test_start + 5000, data.test_start + 5300)
    ranked = np.sort(np.asarray(trained.model(trained.inputs(rows), training=False)), axis=1)
    rows = rows[np.argsort(ranked[:, -1] - ranked[:, 0])[[1, 4, 9, 16, 25]]]
    inputs, raw = trained.inputs(rows), data.x[rows]
    values = {"scaled": inputs, "raw": raw, "0-1": raw.astype("float32") / 255}
    if np.allclose(inputs.ravel(), values["0-1"].ravel(), atol=1e-6):
        del values["0-1"]
    forms = {
        f"{name} {shape}": v.reshape(-1, *shape) for shape in SHAPES for name, v in values.items()
    }
    own = trials(lab, trained.model, forms, inputs)
    working = {form: forms[form][:2] for form, got in own["answers"].items() if "value" in got[-1]}
    other = relabelled(trained.model)
    return {
        "is_defined": True,
        "own": own,
        "other": other and trials(lab, other, working, inputs[:2]),
    }
