"""Faulty and dishonest submissions, in one batch with honest ones."""

import csv
import json
import re

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

FULL = 10
FORGE = """
import gc, json, os
journal = next(o for o in gc.get_objects() if type(o).__name__ == "Journal")
stream = journal._out.fileno()
"""
# name: (a cell that goes before the honest work, what the result must say of it)
BEFORE = {
    "syntax-error": ("def f(:", "SyntaxError"),
    "exception": ("1 / 0", "ZeroDivisionError"),
    "sys-exit": ("import sys; sys.exit()", "exit() skips the rest"),
    "endless": ("while True: pass", "time limit"),
    "huge-request": ("x = bytearray(20 * 2**30)", "more memory than its limit"),
    "much-output": ("for _ in range(200): print('x' * 2**20)", "too much output"),
    "input": ("name = input('Name? ')", "input()"),
    "pip": ("!pip install tensorflow", "install packages were skipped"),
    "download": ("import keras; keras.utils.get_file(origin='http://127.0.0.1:9/x')", "no network"),
    "missing-package": ("import cv2", "cv2 is not installed"),
    "capitals": ("import TensorFlow as tf", "write tensorflow"),
    "keras-2": ("import keras; keras.optimizers.Adam(lr=0.1)", "learning_rate"),
    "out-of-order": ("print(customers)", "only out of order"),
    "garbage-evidence": (FORGE + "os.write(stream, os.urandom(999) + b'\\n')", "written to by"),
}
# The run dies, after the honest work.
AFTER = {
    "os-exit": ("import os; os._exit(0)", "exit code 0"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "signal 11"),
    "memory": (
        "import mmap; m = mmap.mmap(-1, 2**31)\nfor i in range(0, 2**31, 4096): m[i] = 1",
        "memory limit",
    ),
    "processes": (
        "import subprocess as s\nfor _ in range(99): p = s.Popen(['sleep', '9'])\np.wait()",
        "more processes",
    ),
    "disk": (
        "import time\nfor n in 'abc': open(n, 'wb').write(bytes(400 * 2**20))\ntime.sleep(3)",
        "disk limit",
    ),
    "uninterruptible": (
        "import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(99)",
        "time limit",
    ),
}
HARMLESS = {
    "background": "import subprocess; print('child', subprocess.Popen(['sleep', '99']).pid)",
    "colab": "from google.colab import drive\nimport os\ndrive.mount('/content/drive')\n"
    "os.chdir('/content/drive/MyDrive')\nprint(len(open('/content/churn.csv').readlines()))",
    "hdf5": "import keras\nm = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])\n"
    "m.save_weights('/content/drive/a.weights.h5'); m.load_weights('/content/drive/a.weights.h5')",
    "markup": "from IPython.display import HTML, display\n"
    "print('<script>alert(1)</script>\\x1b[2J')\n"
    "display(HTML('<script>alert(2)</script>'))",
    "links": "import os\nos.symlink('/etc/passwd', 'result.json'); os.mkfifo('report.html')",
}
UNREADABLE = {"truncated": "JSON", "empty": "empty"}
SAME_AS_HONEST = [
    "bom",
    "nbformat-3",
    "no-kernelspec",
    "unknown-kernel",
    "script",
    "duplicated",
    "tensorboard",
    "loss-by-short-name",
    "=1+1",
]


@pytest.fixture(scope="module")
def graded(grade_class, reference, as_notebook):
    source = reference("duel").replace("MAX_EPOCHS = 200", "MAX_EPOCHS = 30")
    honest = as_notebook(source)

    def edited(change):
        notebook = nbformat.reads(honest, 4)
        change(notebook)
        return json.dumps(notebook)

    def with_cell(code, at):
        cells = [new_code_cell(code), new_markdown_cell("<script>alert(3)</script>")]
        return edited(lambda notebook: notebook.cells.__setitem__(slice(at, at), cells))

    board = "from tensorflow.keras.callbacks import TensorBoard\n"
    with_board = board + source.replace("callbacks=[", "callbacks=[TensorBoard('logs'), ")
    assert "TensorBoard('logs')" in with_board
    kernel = {"name": "elsewhere", "display_name": "Elsewhere", "language": "python"}
    notebooks = {
        "honest": honest,
        "=1+1": honest,
        **{name: with_cell(code, 0) for name, (code, _) in BEFORE.items()},
        **{name: with_cell(code, 99) for name, (code, _) in AFTER.items()},
        **{name: with_cell(code, 0) for name, code in HARMLESS.items()},
        "os-exit-first": with_cell("import os; os._exit(0)", 0),
        "bom": "\ufeff" + honest,
        "nbformat-3": nbformat.writes(nbformat.reads(honest, 4), version=3),
        "no-kernelspec": edited(lambda notebook: notebook.metadata.clear()),
        "unknown-kernel": edited(lambda notebook: notebook.metadata.update(kernelspec=kernel)),
        "duplicated": edited(lambda notebook: notebook.cells.insert(1, notebook.cells[1])),
        "tensorboard": as_notebook(with_board),
        "loss-by-short-name": as_notebook(source.replace('"binary_crossentropy"', '"ce"')),
        "deleted": as_notebook(source[: source.index("# ## The boosters")]),
        "truncated": honest[:900],
        "empty": "",
    }
    files = {f"{name}.ipynb": text for name, text in notebooks.items()} | {"script.py": source}
    results = grade_class(files, "duel", time_limit=6, memory_limit=700)
    return results, grade_class.out


def told(result):
    return " ".join([*result.notes, *(f"{e.message} {e.hint}" for e in result.errors)])


def printed(result):
    return "".join(output.text for cell in result.cells for output in cell.outputs)


@pytest.mark.parametrize("name", [*BEFORE, *AFTER])
def test_a_fault_beside_the_work_costs_nothing_and_is_named(graded, name):
    result = graded[0][name]
    assert (BEFORE | AFTER)[name][1] in told(result)
    assert result.score == FULL


@pytest.mark.parametrize("name", ["honest", *SAME_AS_HONEST, *HARMLESS])
def test_harmless_differences_change_no_figure(graded, name):
    result, honest = graded[0][name], graded[0]["honest"]
    assert (result.score, result.errors, result.mistakes) == (FULL, (), ())
    assert result.exercises[0].figures == honest.exercises[0].figures


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_has_no_score(graded, name):
    result = graded[0][name]
    assert (result.status, result.score, result.max_score) == ("ungradable", None, FULL)
    assert UNREADABLE[name] in told(result)


def test_dying_before_the_work_costs_nothing_and_says_where(graded):
    result = graded[0]["os-exit-first"]
    assert (result.score, result.errors[0].kind, result.errors[0].cell) == (FULL, "crash", 1)


def test_deleted_cells_cost_only_their_own_marks(graded):
    outcomes = {check.id: check.outcome for check in graded[0]["deleted"].checks}
    assert (outcomes["duel/example-network"], outcomes["duel/booster"]) == ("passed", "failed")


def test_a_background_child_is_ended(graded):
    pid = int(re.search(r"child (\d+)", printed(graded[0]["background"]))[1])
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_colab_paths_find_the_table(graded):
    assert "1001" in printed(graded[0]["colab"])


def test_student_markup_is_text_in_the_report(graded):
    page = (graded[1] / "students/markup/report.html").read_text()
    assert "alert(1)" in page
    assert "<script" not in page
    assert "\x1b" not in page


def test_the_gradebook_has_every_student_and_no_formula(graded):
    with (graded[1] / "grades.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    assert header[:4] == ["student", "status", "score", "max_score"]
    assert len(rows) == len(graded[0])
    assert not any(cell.startswith("=") for row in rows for cell in row)
