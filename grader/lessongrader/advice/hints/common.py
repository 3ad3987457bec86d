"""Advice for the errors that beginners often meet, by their messages."""

import re

from lessongrader.evidence.records import Raised

OFFLINE = (
    "There is no network while a submission runs. The course's data needs none: use the "
    "keras.datasets calls and the files that the task names, and hand in any other file."
)
NETWORK = re.compile(
    r"URL fetch failure|urlopen error|name resolution|Name or service not known|Max retries"
    r"|Network is unreachable|URLError|ConnectionError|gaierror|Couldn't resolve host"
)
MISSING_FILE = re.compile(
    r"FileNotFoundError|NotADirectoryError|No such file|File not found|No file or directory"
    r"|Could not find directory"
)

# Searched for in "Error: message". The first that is found gives the advice.
_ADVICE = {
    NETWORK.pattern: OFFLINE,
    MISSING_FILE.pattern: (
        "Only the course's files and those that you hand in (in a folder or a zip, beside your "
        "code) are there. Name them by a relative path."
    ),
    r"^EOFError|(?:to float|with base 10): ''$": (
        "If this comes from input(): nobody types while a submission runs. Put the value in a "
        "variable."
    ),
    r"GPU (?:device )?not found|No GPU": "Remove the check for a GPU: the code runs without one.",
    # Keras
    r"must call `?compile|No loss to compute": (
        "Call model.compile(optimizer=..., loss=..., metrics=[...]) after building the model, and "
        "before fit() or evaluate()."
    ),
    r"Could not locate (?:function|class) '(\w+)'": (
        r"A saved model holds only the name of \1. Give activations as strings, such as 'relu', "
        "and pass anything of your own to load_model as custom_objects."
    ),
    r": No such layer": (
        "Automatic names count up with each model you build. Use model.layers[i] or name=."
    ),
    r"Cannot convert '(\d+)' to a shape": r"A shape is a tuple: write (\1,), with the comma.",
    r"Expected `trainable` to be a boolean|Sequential.__init__\(\) takes": (
        "Sequential takes one list of layers: put square brackets around them."
    ),
    r"Only instances of `keras.Layer`.*?<class '[\w.]*?(\w+)'>": (
        r"Call the layer to make one: \1(), with the brackets."
    ),
    r"set_model\(\) missing|(?:fit|transform|predict)\(\) missing 1 required": (
        "The class was used in place of an object of it. Call it first, with brackets, as in "
        "StandardScaler() or EarlyStopping(); if you did, pass the argument that is missing."
    ),
    r"isn't built|not yet been built": "Begin the model with keras.Input(shape=...).",
    r"expected min_ndim=4, found ndim=3": (
        "Conv2D needs a channel axis: use the shape (height, width, 1), and x[..., np.newaxis]."
    ),
    r"argument `rate`": "The rate of Dropout is a share between 0 and 1, such as 0.2.",
    r"`validation_split` is only supported": (
        "validation_split works on arrays only. Split the rows yourself, and pass validation_data."
    ),
    r"Unrecognized data type": "Keras takes arrays, not lists: pass np.array(x) and np.array(y).",
    r"Invalid dtype: (?:object|str)|could not convert string to float|Unsupported object type": (
        "Some of the data is text. Drop or encode those columns, and convert the rest with "
        ".astype('float32')."
    ),
    r"'History' object (?:is not subscriptable|has no attribute)": (
        "fit() returns a History, not the model. Its curves are in history.history['loss'] and "
        "the like; call predict() and evaluate() on the model itself."
    ),
    r"cannot unpack non-iterable float|'float' object is not subscriptable": (
        "This value is a single number. evaluate() returns the loss alone, unless compile() got "
        "metrics=['accuracy']."
    ),
    r"format string passed to list": (
        "This value is a list. evaluate() returns [loss, accuracy]: format one of them."
    ),
    # scikit-learn
    r"mix of (?:binary and continuous|continuous and binary) targets": (
        "The metric needs classes, 0 or 1, but was given probabilities. Threshold them first: "
        "(probabilities >= 0.5).astype(int)."
    ),
    r"mix of .*(?:continuous-multioutput|multilabel-indicator)": (
        "The metric needs one class number for each example, but was given a row of probabilities "
        "or a one-hot row. Take .argmax(axis=1) first."
    ),
    r"average='binary'": "With more than two classes, pass average='macro' or 'weighted'.",
    r"NotFittedError": "Call fit() or fit_transform() on the training rows first.",
    r"Expected 2D array": "Pass a table with a row for each example: x[i:i + 1] in place of x[i].",
    r"Input \w+ contains NaN": "Some values are missing. Drop or fill them before training.",
    # NumPy, pandas and Matplotlib
    r"truth value of (?:an array|a Series)": (
        "if, and, or, max() and min() take single numbers. For whole arrays use np.where, "
        "np.maximum, np.minimum, & and |."
    ),
    r"arrays can be converted to Python scalars": (
        "That function takes a single number. Use NumPy's, such as np.exp in place of math.exp."
    ),
    r"multiply sequence by non-int|operand type.*'list'": (
        "A Python list does no arithmetic. Convert it first: np.asarray(values)."
    ),
    r"operand type\(s\) for \^|ufunc 'bitwise_xor'": "In Python a power is **, not ^.",
    r"matmul: .*size (\d+) is different from (\d+)": (
        r"In a @ b, the columns of a must be as many as the rows of b; here they are \2 and \1. "
        "Swap the two, or transpose one with .T."
    ),
    r"shapes (\(.*?\)) and (\(.*?\)) not aligned": (
        r"In a product, the last size of \1 must be the first of \2. Swap the two, or transpose "
        "one with .T."
    ),
    r"broadcast together with shapes (\(.*?\)) (\(.*?\))": (
        r"Arrays of the shapes \1 and \2 cannot be combined element by element. For a matrix "
        "product use @; to keep the axis of a sum or a maximum, pass keepdims=True."
    ),
    r"Cannot cast ufunc '\w*divide'": "Integers cannot be divided in place: write x = x / 255.",
    r"format string passed to numpy": "This value is an array. Format one number of it, like p[0].",
    r"'numpy.ndarray' object has no attribute '(values|iloc|loc|columns|head|drop|to_numpy)'": (
        r"This is already a NumPy array, as a scaler returns, and .\1 belongs to pandas. Use the "
        "array as it is."
    ),
    r"InvalidIndexError|KeyError: \(slice": "To index a DataFrame by position, use .iloc[...].",
    r"KeyError: \d+$": (
        "pandas looks rows up by their label, which a split leaves out of order. For a position, "
        "use .iloc[i]."
    ),
    r"'tuple' object is not callable": "shape is no function: write x.shape, without brackets.",
    r"index (\d+) is out of bounds for axis \d+ with size (\d+)": (
        r"That axis has \2 entries, counted from 0, so there is none at \1."
    ),
    r"Invalid shape \(.*\) for image data": "imshow needs rows and columns: image.reshape(28, 28).",
    r"same first dimension, but have shapes \((\d+),.*\((\d+),": (
        r"There are \1 x values for \2 y values. Early stopping shortens the history: take the "
        "number of epochs from its length."
    ),
    # Python
    r"values to unpack": (
        "The names on the left must match what is returned: load_data() gives (x_train, y_train), "
        "(x_test, y_test), and train_test_split gives two parts for each array."
    ),
    r"NoneType": (
        "A value here is None. A function without return gives None, and so do compile(), "
        "summary() and shuffle()."
    ),
    r"can only concatenate str": 'Put numbers into text with an f-string: f"accuracy {value}".',
    r"SyntaxError: .*(?:never closed|unmatched|does not match|incomplete input|EOF)": (
        "Count the brackets of this statement: each needs its partner."
    ),
    r"SyntaxError: .*forgot a comma": "Look for a missing comma on this line or at its end.",
    r"SyntaxError: invalid (?:non-printable )?character": (
        "That character usually comes with text pasted from a document. Type it again."
    ),
    r"SyntaxError: .*unterminated": "A string on this line lacks its closing quotation mark.",
    r"SyntaxError: .*unicodeescape": "Write paths with forward slashes.",
    r"^SyntaxError": (
        "Python could not read this line, so none of the code around it ran. Look for a missing "
        "colon, comma or bracket. Prose belongs in a Markdown cell or after a #."
    ),
    r"^(?:Indentation|Tab)Error": (
        "Indent the lines of a block by four spaces each, and no line outside a block."
    ),
    r"^PermissionError": "A submission can use the files in its own folder only.",
    r"^MemoryError": "The run asked for more memory than its limit.",
    r"^SystemExit": "exit() skips the rest of its cell. Later cells were still run.",
    r"list index out of range": "A list of n items has the positions 0 to n - 1. Print its len().",
}


def hint(error: Raised, _code: str) -> str:
    text = f"{error.error}: {error.message}"
    matches = ((re.search(pattern, text), advice) for pattern, advice in _ADVICE.items())
    return next((found.expand(advice) for found, advice in matches if found), "")
