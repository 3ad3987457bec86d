"""Advice for a name that was not found: a module, an import, a variable, a column or a key."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from lessongrader.evidence.records import Lookup, Raised

SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")

_ALIASES = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
    "tf": "import tensorflow as tf",
    "lgb": "import lightgbm as lgb",
}
_MODULES = "numpy pandas keras tensorflow matplotlib sklearn lightgbm time math os random glob"
_MEMBERS = {
    "keras": "layers models optimizers callbacks regularizers initializers Sequential Model Input",
    "keras.layers": "Dense Dropout Flatten Activation BatchNormalization Conv2D MaxPooling2D "
    "MaxPool2D GlobalAveragePooling2D GlobalAveragePooling1D Rescaling Normalization Reshape "
    "ReLU LeakyReLU Softmax InputLayer Embedding LSTM GRU TextVectorization",
    "keras.optimizers": "Adam AdamW SGD RMSprop Adagrad",
    "keras.callbacks": "EarlyStopping ModelCheckpoint ReduceLROnPlateau Callback",
    "keras.losses": "SparseCategoricalCrossentropy CategoricalCrossentropy BinaryCrossentropy",
    "keras.datasets": "mnist fashion_mnist cifar10",
    "keras.models": "load_model clone_model",
    "keras.utils": "to_categorical set_random_seed",
    "sklearn.preprocessing": "StandardScaler MinMaxScaler RobustScaler OneHotEncoder LabelEncoder",
    "sklearn.model_selection": "train_test_split KFold StratifiedKFold cross_val_score "
    "GridSearchCV RandomizedSearchCV",
    "sklearn.metrics": "f1_score accuracy_score precision_score recall_score roc_auc_score "
    "confusion_matrix classification_report ConfusionMatrixDisplay mean_squared_error "
    "mean_absolute_error r2_score",
    "sklearn.ensemble": "HistGradientBoostingClassifier HistGradientBoostingRegressor "
    "GradientBoostingClassifier RandomForestClassifier",
    "sklearn.linear_model": "LogisticRegression LinearRegression Ridge",
    "sklearn.pipeline": "Pipeline make_pipeline",
    "lightgbm": "LGBMClassifier LGBMRegressor",
    "numpy": "exp sqrt log tanh dot",
    "PIL": "Image ImageOps",
    "pathlib": "Path",
    "time": "perf_counter",
}
IMPORTS = {
    **_ALIASES,
    **{name: f"import {name}" for name in _MODULES.split()},
    **{
        name: f"from {module} import {name}"
        for module, members in _MEMBERS.items()
        for name in members.split()
    },
}

_PACKAGES = ("PIL", "scipy", "seaborn", *_MODULES.split())
_SUBMODULES = ("matplotlib.pyplot", "tensorflow.keras", *(m for m in _MEMBERS if "." in m))
_OTHER_PACKAGES = re.compile(r"(tf|sci|auto|k)_?keras|keras_?(cv|nlp|hub)|cupy|sympy|numba|\w+_\w+")
_INSTEAD = {
    "cv2": "Pillow reads and resizes images",
    "xgboost": "use HistGradientBoostingClassifier or LightGBM",
    "catboost": "use HistGradientBoostingClassifier or LightGBM",
    "plotly": "plot with Matplotlib",
    "tabulate": "print a pandas DataFrame as it is",
}
_NO_MODULE = re.compile(r"No module named '([\w.]+)|optional dependency '(\w+)|`Import (\w+)`")
_CAPITAL = re.compile(r"(?:import name '|has no attribute '|named 'tensorflow\.)(Keras)\b")
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_IDENTIFIERS = {
    "loss": "binary_crossentropy categorical_crossentropy sparse_categorical_crossentropy "
    "mean_squared_error mean_absolute_error",
    "optimizer": "adam sgd rmsprop adagrad adamw",
    "activation function": "relu sigmoid softmax tanh linear elu leaky_relu",
    "metric": "accuracy precision recall auc mae",
}
_ARGUMENTS = (
    "activation units rate epochs batch_size validation_split validation_data callbacks verbose "
    "optimizer loss metrics learning_rate patience monitor restore_best_weights input_shape "
    "test_size random_state stratify kernel_initializer"
)


def undefined(error: Raised) -> str:
    """The name that a NameError is about."""
    found = _UNDEFINED.match(error.message) if error.error == "NameError" else None
    return found[1] if found else ""


def missing_package(error: Raised) -> str:
    """The top-level package that could not be imported."""
    found = _NO_MODULE.search(error.message)
    name = found[found.lastindex or 0] if found else ""
    return "" if "." in name else name


def respelling(error: Raised) -> tuple[str, str] | None:
    """What was typed and what was meant, where the two differ by case or by a letter or so."""
    text = error.message
    if capital := _CAPITAL.search(text):
        return capital[1], "keras"
    if module := re.search(r"No module named '([\w.]+)", text):
        known = (*_PACKAGES, *_SUBMODULES, *(f"tensorflow.{m}" for m in _SUBMODULES))
        is_real = _OTHER_PACKAGES.fullmatch(module[1])
        return None if is_real else _close(module[1], known, 0.92 if "." in module[1] else 0.8)
    if unknown := re.search(r"Could not interpret ([\w ]+) identifier: (\w+)", text):
        return _close(unknown[2], _IDENTIFIERS.get(unknown[1], "").split(), 0.7)
    if argument := re.search(r"keyword argument '(\w+)'|keyword arguments .*?\{'(\w+)'", text):
        return _close(argument[argument.lastindex or 0], _ARGUMENTS.split(), 0.86)
    lookup = error.lookup
    if lookup and lookup.kind == "attribute" and not re.search("removed|deprecated", text):
        return _close(lookup.wanted, lookup.nearest, 0.85)
    return None


def _close(typed: str, known: Iterable[str], cutoff: float) -> tuple[str, str] | None:
    by_lower = {name.lower(): name for name in known}
    for match in get_close_matches(typed.lower(), by_lower, 1, cutoff):
        return (typed, by_lower[match]) if by_lower[match] != typed else None
    return None


def hint(error: Raised, code: str) -> str:
    if spellings := respelling(error):
        typed, meant = spellings
        if typed.lower() == meant.lower():
            return f"Names are case-sensitive: write {meant}, not {typed}."
        return f"Check the spelling: write {meant}, not {typed}."
    if missing_package(error) == "torch":
        return "For the instructor: pip install 'lessongrader[torch]', and grade again."
    if package := missing_package(error):
        instead = _INSTEAD.get(package, "do without it, or hand it in if it is a file of your own")
        return f"{package} is not installed, and cannot be here: {instead}."
    if name := undefined(error):
        return _for_undefined(name, error.lookup)
    if (wrong := re.match(r"cannot import name '(\w+)'", error.message)) and wrong[1] in IMPORTS:
        return f"It is in another module. Write: {IMPORTS[wrong[1]]}"
    if error.lookup and error.lookup.kind in ("column", "key"):
        return _for_key(error.lookup, error.message)
    if error.lookup and error.lookup.kind == "attribute":
        near = _close(error.lookup.wanted, error.lookup.nearest, 0.75)
        return f"The nearest name that exists is {near[1]}." if near else ""
    return ""


def _for_undefined(name: str, lookup: Lookup | None) -> str:
    if name in IMPORTS:
        return f"{name} is used but never imported. Add this line at the top: {IMPORTS[name]}"
    if near := _close(name, lookup.nearest if lookup else (), 0.8):
        return f"Nothing is called {name}, but there is {near[1]}. Check the spelling."
    if near := _close(name, IMPORTS, 0.85):
        return f"If you mean {near[1]}, spell it so, and import it: {IMPORTS[near[1]]}"
    return ""


def _for_key(lookup: Lookup, message: str) -> str:
    wanted, listed = lookup.wanted, ", ".join(map(repr, lookup.nearest)) or "none"
    if lookup.kind == "column" and wanted in lookup.nearest:
        call = f"drop(columns={wanted!r})" if "in axis" in message else f"table[{wanted!r}]"
        return f"{wanted!r} is a column, but was looked for among the rows. Write {call}."
    if lookup.kind == "key" and "loss" in lookup.nearest:
        if wanted.startswith("val_") and "val_loss" not in lookup.nearest:
            return f"{wanted!r} is recorded only if fit() gets validation_split or validation_data."
        if "accuracy" in wanted and not any("acc" in key for key in lookup.nearest):
            return f"{wanted!r} is recorded only if compile() gets metrics=['accuracy']."
    near = _close(wanted, lookup.nearest, 0.6)
    nearest = f" The nearest is {near[1]!r}." if near else ""
    return f"There is no {lookup.kind} {wanted!r}.{nearest} The {lookup.kind}s include {listed}."
