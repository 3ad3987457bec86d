"""Code from Colab, Kaggle and students' own computers, run by the real grader.

Each cell asserts what it would have got at home, so a cell that raises is a habit not served.
"""

import textwrap
import unicodedata
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

LOADERS = {
    "keras": """
        import keras, numpy as np, pandas as pd
        (x, y), (x_test, y_test) = keras.datasets.mnist.load_data()
        (clothes, kinds), (test_clothes, _) = keras.datasets.fashion_mnist.load_data()
        assert y.shape == (60000,)""",
    "tfds with info": """
        import tensorflow_datasets as tfds
        tfds.disable_progress_bar()
        sets, info = tfds.load(name="fashion_mnist", as_supervised=True, with_info=True)
        image, label = next(iter(sets["test"]))
        assert image.shape == (28, 28, 1) and (image[..., 0] == test_clothes[0]).numpy().all()
        assert label.dtype == "int64" and len(sets["train"]) == 60000
        assert info.splits["train"].num_examples == 60000 and list(info.splits) == ["train", "test"]
        assert info.splits["train[:10%]"].num_examples == 6000
        assert info.features["label"].names[9] == info.features["label"].int2str(9) == "Ankle boot"
        """,
    "tfds slices": """
        splits = ["train[-10%:]", "train[5:8]+test[:2]", tfds.Split.TEST]
        last, few, test = tfds.as_numpy(tfds.load("mnist:3.*.*", split=splits, batch_size=-1))
        assert (last["label"] == y[54000:]).all() and (test["image"][..., 0] == x_test).all()
        assert list(few["label"]) == [*y[5:8], *y_test[:2]]
        batches = tfds.as_numpy(tfds.builder("mnist").as_dataset("test[:5]", batch_size=2))
        assert [len(each["label"]) for each in [*batches, *batches]] == [2, 2, 1] * 2""",
    "openml": """
        from sklearn.datasets import fetch_openml
        pixels, digits = fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)
        assert (pixels[60000:] == x_test.reshape(-1, 784)).all() and digits[0] == "5"
        del pixels
        bunch = fetch_openml(data_id=40996)
        assert bunch.data["pixel784"].shape == (70000,) and bunch.target.dtype == "category"
        assert (bunch["target"].astype(int)[:60000] == kinds).all()
        del bunch""",
    "kaggle": """
        import kagglehub
        folder = kagglehub.dataset_download("zalando-research/fashionmnist")
        table = pd.read_csv(f"{folder}/fashion-mnist_test.csv", nrows=50)
        assert list(table.columns[[0, 1, -1]]) == ["label", "pixel1", "pixel784"]
        assert (table.values[:, 1:] == test_clothes[:50].reshape(50, -1)).all()""",
    "competition": """
        table = pd.read_csv("Train.csv", nrows=50)
        labels = {row.tobytes(): label for row, label in zip([*x, *x_test], [*y, *y_test])}
        found = [labels[row[1:].tobytes()] for row in table.to_numpy("uint8")]
        assert found == list(table.label) and table.columns[-1] == "pixel783"
        assert len(open("../input/digit-recognizer/train.csv").readlines()) == 42001
        assert pd.read_csv("/kaggle/input/digit-recognizer/test.csv", nrows=1).shape == (1, 784)""",
    "colab's sample": """
        rows = np.loadtxt("sample_data/mnist_test.csv", delimiter=",", max_rows=9)
        assert (rows[:, 0] == y_test[:9]).all()""",
}
COLAB = {
    "numpy": """
        import numpy as np, pandas as pd, matplotlib.pyplot as plt
        assert float(np.ones(1)) == int(np.ones((1, 1))) == 1 and "%.1f" % np.ones(1) == "1.0"
        assert np.trapz([1, 1]) == 1 and np.in1d([1], [1])""",
    "pandas": """
        frame = pd.DataFrame({"a": [1.0, None]})
        frame.values[0] = 3
        frame["a"].fillna(2, inplace=True)
        assert frame.applymap(int)["a"].tolist() == [3, 2] and pd.Series({"k": 7})[0] == 7
        whole = pd.DataFrame({"n": [1, 2]})
        whole.loc[0, "n"] = 0.5
        whole.to_csv("../results/n.csv")""",
    "matplotlib": 'plt.cm.get_cmap("gray"); plt.boxplot([[1, 2]], labels=["a"]); plt.close()',
    "scikit-learn": """
        from sklearn.linear_model import LogisticRegression
        points, sides = np.arange(12.0)[:, None], np.arange(12) // 6
        LogisticRegression(multi_class="ovr", penalty="l2").fit(points, sides)""",
    "n_jobs": """
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import cross_val_score
        forest = RandomForestClassifier(2, n_jobs=2)
        assert len(cross_val_score(forest, points, sides, n_jobs=2)) == 5""",
    "pools": """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing.pool import ThreadPool
        for make in (multiprocessing.Pool, multiprocessing.get_context("spawn").Pool,
                     ThreadPool, ProcessPoolExecutor):
            with make(2) as pool:
                assert list(pool.map(abs, [-1, 2])) == [1, 2]""",
    "tqdm": """
        import tqdm.auto, tqdm.notebook
        for module in (tqdm, tqdm.auto, tqdm.notebook):
            assert list(module.tqdm("ab")) == ["a", "b"] and sum(module.trange(3)) == 3""",
    "capture": "%%capture --no-stderr got\nprint('caught')",
    "captured": "print('later')\nassert got.stdout == 'caught\\n'",
    "restart": "import os\nos.kill(os.getpid(), 9)\nget_ipython().kernel.do_shutdown(True)",
}
KERAS_2 = {
    "modules": """
        import keras, numpy as np, tensorflow as tf
        from keras.layers.core import Dense
        from keras.utils import np_utils
        from tensorflow.keras.layers.experimental import preprocessing
        from tensorflow.keras.optimizers.legacy import SGD
        assert (Dense, SGD) == (keras.layers.Dense, keras.optimizers.SGD)
        assert preprocessing.Rescaling is tf.keras.layers.experimental.preprocessing.Rescaling
        from keras.preprocessing.image import ImageDataGenerator
        x, y = np.eye(4), np_utils.to_categorical([0, 1, 0, 1])""",
    "star": """
        noise = 1
        from keras.layers import *
        from keras.layers.pooling import *
        assert noise == 1""",
    "rate": """
        optimizer = tf.keras.optimizers.legacy.Adam(lr=0.5, epsilon=None)
        assert float(optimizer.learning_rate) == 0.5 and optimizer.epsilon == 1e-7
        optimizer.lr = 0.25
        assert float(optimizer.lr) == 0.25""",
    "fit": """
        from tqdm.keras import TqdmCallback
        model = keras.Sequential([keras.Input((4,)), Dense(2, "Softmax")])
        model.compile(optimizer, "categorical_crossentropy", metrics="accuracy")
        saving = keras.callbacks.ModelCheckpoint("/tmp/lessongrader-habit/best.keras")
        run = model.fit(x, y, nb_epoch=2, workers=4, verbose=0, callbacks=[saving, TqdmCallback()])
        assert len(run.history["accuracy"]) == 2
        assert keras.models.load_model("/tmp/lessongrader-habit/best.keras").compiled""",
    "generator": """
        model.compile("sgd", "categorical_crossentropy", ["accuracy"])
        run = model.fit_generator(((x, y) for _ in range(9)), 2, 3, verbose=0)
        assert len(run.history["accuracy"]) == 3 and int(model.optimizer.iterations) == 6""",
    "workers": """
        class Batches(keras.utils.PyDataset):
            __len__, __getitem__ = lambda _: 2, lambda *_: (x, y)
        model.evaluate(Batches(workers=2, use_multiprocessing=True), verbose=0)""",
    "summaries": """
        with tf.summary.create_file_writer("/tmp/lessongrader-habit/logs").as_default():
            tf.summary.scalar("loss", 1.0, step=0)""",
    "native files": """
        model.save_weights("../models/a.weights.h5"); model.load_weights("../models/a.weights.h5")
        import tensorflow.train
        checkpoint = tf.train.Checkpoint(step=tf.Variable(1))
        checkpoint.save("/content/drive/MyDrive/run/step")
        assert tf.train.latest_checkpoint("/content/drive/MyDrive/run")""",
}
ACCENTED = unicodedata.normalize("NFD", "año.txt")
SIDE_FILES = {"digits/3/a.txt": "three", "digits/4/a.txt": "four", ACCENTED: "year"}
PATHS = {
    "spelling": r"""
        import glob, os, shutil, numpy as np
        from pathlib import Path
        assert open("Digits\\3\\A.TXT").read() == "three" and os.path.isdir("DIGITS")
        assert Path("A\u00d1O.txt").read_text() == "year" """,
    "listing": """
        for top in ("/content", "/content/drive/MyDrive/hw", "C:/Users/me", "..", "/home/me/hw"):
            assert sorted(os.listdir(f"{top}/digits")) == ["3", "4"], top
            assert [open(each).read() for each in glob.glob(f"{top}/digits/4/*")] == ["four"], top
        """,
    "walking": """
        os.makedirs("made/below")
        for top in ("/kaggle/input", "/content/drive/MyDrive/hw"):
            found = [folder for (folder, _, _), _ in zip(os.walk(top), range(99))]
            assert len(found) < 99 and f"{top}/made/below" in found, top""",
    "error": """
        try:
            open("/content/drive/MyDrive/none.csv")
        except FileNotFoundError as error:
            quoted = error.filename
        assert quoted == "/content/drive/MyDrive/none.csv" """,
    "absent": """
        for path in ("/content/models", "/content/digits/7/a.txt", "out/digits", "train.csv"):
            assert not os.path.exists(path), path""",
    "writing": """
        for folder in ("/tmp/lessongrader-habit", "../models", "/content/out", "/Users/me/out"):
            np.save(f"{folder}/a.npy", [1])
            os.makedirs(f"{folder}/old", exist_ok=True)
            shutil.move(f"{folder}/a.npy", f"{folder}/old/b.npy")
            assert np.load(f"{folder}/old/b.npy") == 1 and os.listdir(folder) == ["old"], folder
            shutil.rmtree(folder)
            assert not os.path.exists(folder), folder""",
    "two cases": """
        Path("x.txt").write_text("small"); Path("X.txt").write_text("large")
        assert Path("x.txt").read_text() == "small" """,
    "changing folder": """
        %cd /content/drive/MyDrive/week3
        Path("made.txt").write_text("here")
        assert open("/content/drive/MyDrive/week3/made.txt").read() == "here" """,
    "shell": """
        !mkdir -p /content/kaggle && cp "/content/drive/My Drive/hw/digits/3/a.txt" /content/kaggle/
        assert open("/content/kaggle/a.txt").read() == "three" """,
}
OWN_SPLIT = """
import keras, pandas as pd
table = pd.read_csv("/kaggle/input/digit-recognizer/train.csv", nrows=5000)
y, x = table.pop("label").to_numpy(), table.to_numpy() / 255
model = keras.Sequential([keras.Input((784,)), keras.layers.Dense(10, "softmax")])
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(x[:4000], y[:4000], validation_split=0.1, verbose=0)
print("test accuracy", model.evaluate(x[4000:], y[4000:], verbose=0)[1])
model.predict(pd.read_csv("/kaggle/input/digit-recognizer/test.csv", nrows=1000) / 255, verbose=0)
"""
GROUPS = {"loaders": LOADERS, "colab": COLAB, "keras-2": KERAS_2, "paths": PATHS}


def notebook(*cells):
    cells = [new_code_cell(textwrap.dedent(c).strip()) if isinstance(c, str) else c for c in cells]
    return nbformat.writes(new_notebook(cells=cells))


@pytest.fixture(scope="module")
def graded(grade_class):
    end = "print('the end')"
    files = {f"{name}/hw.ipynb": notebook(*cells.values(), end) for name, cells in GROUPS.items()}
    files |= {f"paths/{name}": text for name, text in SIDE_FILES.items()}
    files["cells.ipynb"] = notebook(
        new_code_cell("\n import math\ndef root(x):\n    return math.sqrt(x)\nprint(root(49))"),
        new_code_cell("print('skipped')", metadata={"tags": ["skip-execution"]}),
    )
    files["flags.py"] = (
        "import argparse\nparser = argparse.ArgumentParser()\n"
        "parser.add_argument('--out', required=True)\nparser.add_argument('--epochs', default=7)\n"
        "print(parser.parse_args().epochs)\n"
    )
    files["own-split.py"] = OWN_SPLIT
    files["other.ipynb"] = notebook("import tensorflow_datasets as tfds\ntfds.load('beans')")
    paths = {name: files.pop(name) for name in list(files) if name.startswith("paths/")}
    return grade_class(files, "digit-classifier") | grade_class(paths, "neuron")


def printed(result):
    return "".join(output.text for cell in result.cells for output in cell.outputs)


@pytest.mark.parametrize(("group", "habit"), [(g, h) for g in GROUPS for h in GROUPS[g]])
def test_a_habit_works_as_it_did_at_home(graded, group, habit):
    cell = list(GROUPS[group]).index(habit) + 1
    assert [error.message for error in graded[group].errors if error.cell == cell] == []
    assert "the end" in printed(graded[group])


def test_nothing_is_written_outside_the_run(graded):
    assert not Path("/tmp/lessongrader-habit").exists()


def test_each_keras_2_spelling_is_advised_once(graded):
    notes = graded["keras-2"].notes
    for new in ("learning_rate=", 'metrics=["accuracy"]', "epochs=", "keras.utils", "fit()"):
        assert sum(f"write {new} instead" in note for note in notes) == 1, new
    assert any("workers=" in note and "leave it out" in note for note in notes)
    assert not any("Keras 2" in note for note in graded["loaders"].notes)


def test_an_indented_first_line_runs_and_a_tagged_cell_does_not(graded):
    assert printed(graded["cells"]).strip() == "7.0"
    assert any("skip-execution" in note for note in graded["cells"].notes)


def test_captured_output_is_still_shown(graded):
    assert "caught" in printed(graded["colab"])


def test_a_required_flag_is_named_and_the_rest_runs(graded):
    (problem,) = graded["flags"].errors
    assert "command-line argument" in problem.message
    assert printed(graded["flags"]).strip() == "7"


def test_a_data_set_that_the_course_lacks_is_put_down_to_the_network(graded):
    assert "no network" in graded["other"].errors[0].hint


def test_a_test_set_split_from_kaggles_training_file_is_a_test_set(graded):
    outcomes = {check.id.partition("/")[2]: check.outcome for check in graded["own-split"].checks}
    assert outcomes["reported"] == outcomes["validated"] == "passed"
    assert "test-in-training" not in {mistake.id for mistake in graded["own-split"].mistakes}
