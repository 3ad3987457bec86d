"""Turns an exception in the student's code into a hint that names its cause."""

import re

from lessongrader.evidence.records import Raised

_KERAS_2 = {
    r"^'(val_)?acc'$": "history has the keys 'accuracy' and 'val_accuracy'",
    r"keras\.layers\.(core|convolutional|normalization|pooling|recurrent|advanced_activations)": (
        "import layers from keras.layers itself"
    ),
    r"predict_classes": "write model.predict(x).argmax(axis=1), or > 0.5 for one output",
    r"predict_proba'$": "model.predict(x) already returns the probabilities",
    r"Argument.*'lr'|argument 'lr'": "the argument lr is now learning_rate",
    r"np_utils": "write keras.utils.to_categorical",
    r"optimizers\.legacy": "write keras.optimizers.Adam, without .legacy",
    r"`metrics` argument to be a list": "metrics takes a list: metrics=['accuracy']",
    r"Invalid filepath extension for saving|`save_format`": "save to a name that ends in .keras",
    r"must end in `?\.weights\.h5": "the name of a weights file ends in .weights.h5",
    r"(fit|evaluate|predict)_generator": "fit(), evaluate() and predict() take generators",
    r"nb_epoch": "the argument nb_epoch is now epochs",
    r"keras\.wrappers|scikit_learn": "use keras.wrappers.SKLearnClassifier",
    r"keras' has no attribute 'saving'": "keras.saving needs `import keras`, not tf.keras",
    r"ImageDataGenerator": "use layers such as Rescaling and RandomRotation",
    r"'tensorflow' has no attribute '(placeholder|Session|contrib|reset_default_graph|"
    r"set_random_seed)'|tensorflow\.examples": (
        "that is TensorFlow 1; build a keras.Sequential and seed with keras.utils.set_random_seed"
    ),
}
_DOWNLOAD = re.compile(
    r"URL fetch failure|urlopen error|name resolution|Network is unreachable|"
    r"Max retries|URLError|ConnectionError"
)
_CAPITAL = re.compile(r"(?:import name '|has no attribute '|named 'tensorflow\.)(Keras)\b")
OFFLINE = (
    "There is no network while a submission runs. The course's data needs none: use the "
    "keras.datasets calls and the files that the task names, and hand in any other file."
)
_INSTALLED = "TensorFlow Keras NumPy pandas Matplotlib seaborn SciPy sklearn LightGBM PIL"
_INSTEAD = {
    "tensorflow_datasets": "load the data with keras.datasets",
    "cv2": "Pillow reads and resizes images",
    "xgboost": "use HistGradientBoostingClassifier or LightGBM",
    "catboost": "use HistGradientBoostingClassifier or LightGBM",
    "plotly": "plot with Matplotlib",
    "torch": "this course is graded on Keras",
    "tqdm": "a plain loop does the same without the bar",
    "tabulate": "print a pandas DataFrame as it is",
}


def hint(error: Raised) -> str:
    text = error.message
    for pattern, modern in _KERAS_2.items():
        if re.search(pattern, text):
            return f"That is how Keras 2 did it. In Keras 3, {modern}."
    if _DOWNLOAD.search(f"{error.error} {text}"):
        return OFFLINE
    if unknown := re.search(r"Could not locate (?:function|class) '(\w+)'", text):
        return (
            f"A saved model holds only the name of {unknown[1]}. Give activations as strings, such "
            "as 'relu', and pass anything of your own to load_model as custom_objects."
        )
    if text.startswith("No such layer"):
        return "Automatic names count up with each model you build. Use model.layers[i] or name=."
    if capital := _CAPITAL.search(text):
        return _missing_package(capital[1])
    if missing := re.search(
        r"No module named '(\w+)|optional dependency '(\w+)|`Import (\w+)`", text
    ):
        return _missing_package(next(filter(None, missing.groups())))
    return {
        "FileNotFoundError": "Only the course's files and those that you hand in (in a folder or a "
        "zip, beside your code) are there. Name them by a relative path.",
        "PermissionError": "A submission can use the files in its own folder only.",
        "MemoryError": "The run asked for more memory than its limit.",
        "SystemExit": "exit() skips the rest of its cell. Later cells were still run.",
        "EOFError": "Nobody types while a submission runs. Put the value in a variable.",
    }.get(error.error, "")


def _missing_package(name: str) -> str:
    if name != name.lower() and name.lower() in _INSTALLED.lower().split():
        return f"Module names are case-sensitive: write {name.lower()}, not {name}."
    instead = _INSTEAD.get(name, "do without it, or hand it in if it is a file of your own")
    there = _INSTALLED.replace(" ", ", ")
    return f"{name} is not installed, and cannot be here: {instead}. There are: {there}."
