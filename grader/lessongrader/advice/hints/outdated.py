"""The new spelling of calls that older tutorials teach."""

import re

from lessongrader.evidence.records import Raised

_KERAS_2 = {
    r"keras\.layers\.(core|convolutional|normalization|pooling|recurrent|advanced_activations)": (
        "import layers from keras.layers itself"
    ),
    r"predict_classes": "write model.predict(x).argmax(axis=1), or > 0.5 for one output",
    r"(Sequential|Functional)' .* 'predict_proba'": "model.predict(x) returns the probabilities",
    r"Argument.*'lr'|argument 'lr'|attribute 'lr'": "lr is now learning_rate",
    r"np_utils": "write keras.utils.to_categorical",
    r"vis_utils": "write keras.utils.plot_model",
    r"optimizers\.legacy": "write keras.optimizers.Adam, without .legacy",
    r"`metrics` argument to be a list": "metrics takes a list: metrics=['accuracy']",
    r"Invalid filepath extension for saving|`save_format`|must end in `?\.keras": (
        "save to a name that ends in .keras"
    ),
    r"must end in `?\.weights\.h5": "the name of a weights file ends in .weights.h5",
    r"(fit|evaluate|predict)_generator": "fit(), evaluate() and predict() take generators",
    r"nb_epoch": "the argument nb_epoch is now epochs",
    r"argument '(workers|use_multiprocessing|max_queue_size)'": "leave that argument out",
    r"argument 'period'": "ModelCheckpoint takes save_freq in place of period",
    r"Dense: \{'(init|output_dim|W_regularizer)'": (
        "write Dense(units, kernel_initializer=..., kernel_regularizer=...)"
    ),
    r"batch_input_shape": "begin the model with keras.Input(batch_shape=...)",
    r"keras\.wrappers|scikit_learn": "use keras.wrappers.SKLearnClassifier",
    r"keras' has no attribute 'saving'": "keras.saving needs `import keras`, not tf.keras",
    r"ImageDataGenerator": "use layers such as Rescaling and RandomRotation",
    r"keras\.preprocessing\.text": "use keras.layers.TextVectorization in place of Tokenizer",
    r"layers.* '?experimental|layers\.experimental": "those layers are in keras.layers itself",
    r"keras\.engine": "import Layer and Model from keras itself",
    r"keras\.backend' has no attribute": "the functions of keras.backend are in keras.ops",
    r"never been called and thus has no defined (in|out)put": (
        "begin the model with keras.Input(...), and use model.inputs and model.outputs"
    ),
    r"attribute '(output|input)_shape'": "write layer.output.shape or layer.input.shape",
    r"attribute 'reset_states'": "write reset_state()",
    r"A KerasTensor cannot be used as input to a TensorFlow function": (
        "build a model from layers and keras.ops, not from tf functions"
    ),
    r"'tensorflow' has no attribute '(placeholder|Session|contrib|reset_default_graph|"
    r"set_random_seed)'|tensorflow\.examples": (
        "which replaces TensorFlow 1's sessions, build a keras.Sequential, load with "
        "keras.datasets and seed with keras.utils.set_random_seed"
    ),
}
_OTHERS = {
    r"sklearn\.(cross_validation|grid_search)": "import from sklearn.model_selection",
    r"sklearn\.externals": "write import joblib",
    r"fetch_mldata": "load the data with keras.datasets",
    r"name 'plot_confusion_matrix'": "use ConfusionMatrixDisplay.from_predictions",
    r"DataFrame' object has no attribute 'append'": "join tables with pd.concat",
    r"attribute 'as_matrix'": "write .to_numpy()",
    r"attribute 'ANTIALIAS'": "write Image.LANCZOS",
    r"OneHotEncoder.* argument 'sparse'": "the argument sparse is now sparse_output",
    r"'seaborn[\w-]*' is not a valid package style": "the style is called 'seaborn-v0_8'",
}
_ACC = re.compile(r"""(get\(|\[)['"](val_)?acc['"]""")


def hint(error: Raised, code: str) -> str:
    # logs.get("acc") is None, and fails only where it is compared or printed.
    is_none = "NoneType" in error.message and _ACC.search(code)
    if is_none or re.fullmatch(r"'(val_)?acc'", error.message):
        return (
            "Keras 2 called the metric 'acc'. In Keras 3 the keys of the history and of a "
            "callback's logs are 'accuracy' and 'val_accuracy'."
        )
    for pattern, modern in _KERAS_2.items():
        if re.search(pattern, error.message):
            return f"That is how Keras 2 did it. In Keras 3, {modern}."
    for pattern, modern in _OTHERS.items():
        if re.search(pattern, error.message):
            return f"That has been removed from the library: {modern}."
    return ""
