"""The courses and answers that `growth` times: the templates of `new`, with more of one thing."""

import random
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from lessongrader.authoring.scaffold import scaffold
from lessongrader.bundled import SCAFFOLD
from tests.benchmarks.timing import require

ANSWERS = Path(__file__).parents[2] / "fixtures/submissions/kinds"
STUDENTS = 30
EXERCISE = "course/exercises/week/task"
FILES = {
    "data": f"{EXERCISE}/make_data.py",
    "checks": f"{EXERCISE}/checks.py",
    "probes": f"{EXERCISE}/probes.py",
    "settings": "course/exercises/course.toml",
    "answer": "work/answer.py",
}


@dataclass(frozen=True)
class Feature:
    title: str
    multiplied: str
    kind: str
    # For each of FILES, the text to replace and its replacement, in which TIMES is the multiple.
    edits: dict[str, dict[str, str]] = field(default_factory=dict)
    answer: Path | None = None  # by default, the template's reference
    versions: int = 0
    files: dict[str, str] = field(default_factory=dict)  # of FILES, written whole before the edits

    def suits_a_notebook(self, top: Path) -> bool:
        """It is one file, and a student's own kernel gets no stand-in for a library or a path."""
        source = (top / FILES["answer"]).read_text()
        return not self.versions and not re.search("torchvision|tfds|/kaggle", source)

    def write(self, top: Path, times: int) -> None:
        """Writes `course`, and the hand-in `work`. Networks train for two epochs."""
        scaffold(top / "course", "week", "task", self.kind)
        source = (self.answer or SCAFFOLD / self.kind / "reference.py").read_text()
        source = re.sub(r"(EPOCHS = |epochs=)\d+", r"\g<1>2", source)
        (top / "work").mkdir()
        for name, text in ({"answer": source} | self.files).items():
            (top / FILES[name]).write_text(text.replace("TIMES", str(times)))
        for name, edits in self.edits.items():
            text = (file := top / FILES[name]).read_text()
            for old, new in edits.items():
                require(old in text, f"{file} no longer has {old!r}.")
                text = text.replace(old, new.replace("TIMES", str(times)))
            file.write_text(text)
        if "data" in self.edits | self.files:
            script = [sys.executable, top / FILES["data"]]
            subprocess.run(script, cwd=top / "course", check=True, capture_output=True)
        for number in range(1, self.versions * times):
            (top / f"work/try {'x' * number}.py").write_text(f"{source}\nprint({number})\n")


def more(*texts: str) -> dict[str, str]:
    """Each of the texts ends in a number, which is multiplied."""
    return {text: f"{text} * TIMES" for text in texts}


CATEGORIES = """
import pandas as pd
flats = pd.read_csv("data/flats.csv")
flats.insert(0, "district", random.choice(list("ABCDEFGH"), count))
for column in ("district", "distance", "year"):
    flats[column] = flats[column].mask(random.random(count) < 0.1)
flats.to_csv("data/flats.csv", index=False)
"""
ENCODED = """
flats = pd.get_dummies(flats, dtype=float)
flats = flats.fillna(flats[:640 * TIMES].median())
train, test = flats"""
SERIES = """
step = np.arange(count)
price = 3e5 + 9e4 * np.sin(step * 0.9) + random.normal(0, 5000, count)
table = np.column_stack([step, price.round()])
np.savetxt("data/flats.csv", table, "%.10g", ",", header="step,price", comments="")
"""
WINDOWS = """
lags = {f"lag {n}": flats["price"].shift(n) for n in range(24, 0, -1)}
flats = pd.DataFrame(lags).join(flats["price"]).dropna()
"""
CLAIMS = """
for n in range(100 * TIMES):
    part = errors.sample(100, random_state=n)
    print(f"Resample {n}: MAE {part.abs().mean():,.2f}, RMSE {(part**2).mean() ** 0.5:,.2f}")
print(f"Test MAE"""
RARE_WORDS = """
random.seed(0)
NAMES = ["".join(random.sample("abcdeiklmnor", 6)) for _ in range(500 * TIMES)]
"""
FLATS, SPLIT = more("(0), 800"), more("[:640", "[640")
SHAPES, REVIEWS = more('"train", 200', '"test", 50'), more("range(1500")
WRITTEN = 'comments="")\n'

# A part of MNIST as a course's own data set, so that the loaders have more or less to serve.
DIGITS = {
    "settings": """
[lessons]
week = ["task"]

[datasets.mnist]
title = "MNIST"
file = "digits.npz"
keras = "mnist"
classes = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
""",
    "data": """
import numpy as np
from lessongrader.course.catalog import Course

whole = np.load(Course().datasets["mnist"].file)
counts = {"train": 3600 * TIMES, "test": 600 * TIMES}
np.savez("digits.npz", **{name: whole[name][: counts[name[2:]]] for name in whole})
""",
}
LOAD = "(x_train, y_train), (x_test, y_test) = keras.datasets.mnist.load_data()"
CUT = """
x, cut = x.reshape(-1, 28, 28), 3600 * TIMES
x_train, y_train, x_test, y_test = x[:cut], y[:cut], x[cut:], y[cut:]"""
OPENML = """from sklearn.datasets import fetch_openml
x, y = fetch_openml("mnist_784", return_X_y=True)
x, y = x.to_numpy(), y.astype(int).to_numpy()"""
KAGGLE = """import pandas as pd
table = pd.read_csv("/kaggle/input/digit-recognizer/train.csv")
x, y = table.drop(columns="label").to_numpy(), table["label"].to_numpy()"""
TFDS = {
    LOAD: """import tensorflow_datasets as tfds
splits = tfds.load("mnist", split=["train[:90%]", "train[90%:]", "test"], as_supervised=True)""",
    "x_train, x_test = x_train / 255, x_test / 255": """
train, validation, test = (each.map(lambda x, y: (x / 255, y)).batch(64) for each in splits)""",
    "(28, 28)": "(28, 28, 1)",
    "x_train, y_train, epochs": "train, epochs",
    "batch_size=64, validation_split=0.1": "validation_data=validation",
    "x_test, y_test, verbose": "test, verbose",
}
TORCHVISION = {
    "import datasets": "import datasets, transforms",
    "train=True": "train=True, transform=transforms.ToTensor()",
    "TensorDataset(train.data / 255, train.targets)": "train",
}
TENSORS = {
    "from torchvision import datasets\n": "",
    'train = datasets.MNIST("data", train=True, download=True)': OPENML + CUT,
    'test = datasets.MNIST("data", train=False, download=True)': """
x_train, x_test = (torch.tensor(each, dtype=torch.float32) for each in (x_train, x_test))""",
    "train.data": "x_train",
    "test.data": "x_test",
    "train.targets": "torch.tensor(y_train)",
    "test.targets": "torch.tensor(y_test)",
}
AUTOENCODER = {
    'Dense(10, activation="softmax")': 'Dense(784, "sigmoid"), keras.layers.Reshape((28, 28))',
    '"sparse_categorical_crossentropy", metrics=["accuracy"]': '"mse"',
    "fit(x_train, y_train": "fit(x_train, x_train",
    "Test accuracy": "Test MSE",
    "y_test, verbose=0)[1]": "x_test, verbose=0)",
}
AUTOENCODER_CHECKS = '''
from lessongrader.checks import Wanted, avoid, charts, check, draw, expect

WANTED = Wanted("autoencoder", data="mnist", where=lambda run: run.task == "reconstruction")


@check(points=1, each=WANTED)
def test_autoencoder(run):
    """It has a short code, and its test error is shown."""
    avoid(run, "squashed-output", "test-in-training")
    expect(run.narrowest, "the code").at_most(32)
    test = run.require_reported("MSE")
    draw(charts.predictions(test, "Reconstruction"))
    expect(test.mse, "test MSE").at_most(0.1)
'''


def on_digits(title: str, edits: dict[str, str], kind: str = "classifier", **files: str) -> Feature:
    return Feature(title, "4,200 images", kind, {"answer": edits}, files=DIGITS | files)


FEATURES = {
    "regression": Feature("regression", "800 rows", "regression", {"data": FLATS, "answer": SPLIT}),
    "convnet": Feature("image folder", "750 images", "convnet", {"data": SHAPES}),
    "text": Feature("raw text", "1,500 texts", "text", {"data": REVIEWS}),
    "transfer": Feature(
        "transfer", "500 images", "transfer", {"data": more("3, 500", "[:300", "[300")}
    ),
    "search": Feature("search", "500 rows", "search", {"data": more("500")}),
    "loop": Feature("own loop", "600 rows", "loop", {"data": more("600"), "answer": more("480")}),
    "table": Feature(
        "categories and gaps",
        "800 rows",
        "regression",
        {
            "data": FLATS | {WRITTEN: WRITTEN + CATEGORIES},
            "answer": SPLIT | {"\ntrain, test = flats": ENCODED, "(4,)": "(12,)"},
        },
    ),
    "forecast": Feature(
        "forecast",
        "800 steps",
        "regression",
        {
            "data": FLATS | {WRITTEN: WRITTEN + SERIES},
            "settings": {'label = "price"': 'label = "price"\nseries = true'},
            "answer": SPLIT | {".sample(frac=1, random_state=SEED)": WINDOWS, "(4,)": "(24,)"},
        },
    ),
    "augmentation": Feature(
        "own augmentation",
        "750 images, 32 batches",
        "convnet",
        {"data": SHAPES, "answer": more("steps_per_epoch=16", "[90")},
        ANSWERS / "convnet/right_numpy_generator.py",
    ),
    "dictionary": Feature(
        "own token dictionary",
        "1,500 texts, 500 rare words",
        "text",
        {
            "data": REVIEWS
            | {
                "[random.choice(ASIDES)]": "[random.choice(ASIDES), random.choice(NAMES)]",
                "random.seed(0)": RARE_WORDS,
            }
        },
        ANSWERS / "text/right_own_dictionary.py",
    ),
    "claims": Feature(
        "printed figures", "200 figures", "regression", {"answer": {'print(f"Test MAE': CLAIMS}}
    ),
    "pytorch": Feature(
        "PyTorch",
        "6,000 images",
        "pytorch",
        {
            "answer": {
                "/ 255, train.targets": "[: 6000 * TIMES] / 255, train.targets[: 6000 * TIMES]"
            }
        },
    ),
    "autoencoder": on_digits("autoencoder", AUTOENCODER, checks=AUTOENCODER_CHECKS),
    "keras-datasets": on_digits("`keras.datasets`", {}),
    "tfds": on_digits("`tensorflow_datasets`", TFDS),
    "openml": on_digits("`fetch_openml`", {LOAD: OPENML + CUT}),
    "kaggle": on_digits("Kaggle's CSV file", {LOAD: KAGGLE + CUT}),
    "torchvision": on_digits("`torchvision.datasets`", TORCHVISION, "pytorch"),
    "tensors": on_digits("PyTorch, on `fetch_openml`", TENSORS, "pytorch"),
    "probes": Feature(
        "probes",
        "30 cases",
        "function",
        {"probes": {"(8, 3))": "(8, 3)) * 5 * TIMES", "(1, 2, 5)": "(1, 2, 5) * 5 * TIMES"}},
    ),
    # None gets full marks, and no name says which is meant, so the grader runs all that it may.
    "versions": Feature(
        "several versions", "2 files", "function", {}, ANSWERS / "function/wrong_variance.py", 2
    ),
}


def write_class(top: Path, times: int) -> None:
    """Writes `class`, `newcomer`, the times of hand-in and a gradebook.

    Each answer ends in statements of its own, but every tenth student has a neighbour's.
    """
    scaffold(top / "course", "week", "task", "function")
    answers = [file.read_text() for file in sorted((ANSWERS / "function").glob("*.py"))]
    students = range(STUDENTS * times)
    for number in (*students, len(students)):
        chance = random.Random(number - (number % 10 == 1))
        lines = [chance.choice(answers), "# %%\nimport numpy as np\nv = np.arange(1.0, 9.0)"]
        for _ in range(30):
            first, second = chance.sample(["sin", "cos", "tanh", "abs", "sort", "flip", "sign"], 2)
            sign, gain = chance.choice("+-*"), chance.random()
            lines.append(f"v = np.{first}(v) {sign} np.{second}(v * {gain:.3f})")
        home = top / ("class" if number in students else "newcomer")
        home.mkdir(exist_ok=True)
        (home / f"s{number}_{1000 + number}_1_answer.py").write_text("\n".join(lines))
    everyone = range(len(students) + 1)
    days = "".join(f"{1000 + n},2026-10-0{3 + n % 5} 12:00\n" for n in everyone)
    (top / "times.csv").write_text(f"student,time\n{days}")
    rows = "".join(f"s{n},{1000 + n},A,\n" for n in everyone)
    (top / "book.csv").write_text(f"Student,ID,Section,Lab (1)\nPoints Possible,,,100\n{rows}")
