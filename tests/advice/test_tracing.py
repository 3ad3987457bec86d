"""Whose fault lost points are, and what the student is told to fix first."""

import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from lessongrader.report.student import render

NUMPY = "import numpy as np\n"
NEURON = (
    "def neuron(inputs, weights, bias):\n"
    "    return 1 / (1 + np.exp(-(np.dot(inputs, weights) + bias)))\n"
)
WRONG = NEURON.replace(" + bias)", ")")
WALK = "for day in ([1, 0, 1], [1, 1, 1]):\n    print(f'{neuron(day, [.5, .3, .8], -.2):.4f}')\n"
SHOWN = [new_output("stream", text="0.7503\n0.8022\n")]
FAILED = [new_output("error", ename="AttributeError", evalue="", traceback=[])]
STUCK = "import signal, time\n(signal.signal(2, signal.SIG_IGN), time.sleep(99))\n"


def notebook(*cells, counts=(), outputs=None):
    """`outputs` are stored under the last cell."""
    made = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    for cell, count in zip(made, counts, strict=False):
        cell.update({"execution_count": count} if count else {})
    made[-1].update({"outputs": outputs} if outputs else {})
    return json.dumps(new_notebook(cells=made))


def above(line, **stored):
    """The line shares a cell with the function, and keeps it from being defined."""
    return notebook(NUMPY, f"{line}\n{NEURON}", WALK, **stored)


RAN = {"counts": (1, 2, 3), "outputs": SHOWN}
# name: (the hand-in, what the student is told of the reason)
GRADERS = {
    "package.py": (
        "import jaxlike.numpy as np\n" + NEURON + WALK,
        "jaxlike is not installed",
    ),
    "package-unused-at-top-level.py": (
        NEURON.replace("    return", "    import jaxlike as np\n    return"),
        "jaxlike is not installed",
    ),
    "star.py": ("from jaxlike import *\n" + NEURON + WALK, "jaxlike is not installed"),
    "network.ipynb": (
        above("raise OSError('Temporary failure in name resolution')"),
        "no network",
    ),
    "refused.ipynb": (above("import os; os.chroot('.')"), "refused"),
    "public-file.ipynb": (above("open('../input/titanic/train.csv')"), "public data file"),
    "download.ipynb": (above("!wget --version\nopen('w.txt')"), "downloaded"),
    "stored-output.ipynb": (above("np.alen([1])", **RAN), "ran for you"),
    "stored-without-counts.ipynb": (above("np.alen([1])", outputs=SHOWN), "ran for you"),
}
# name: (the hand-in, what the first fix says, its cell and line)
STUDENTS = {
    "typo.ipynb": (above("np.zeroes(3)", **RAN), "write zeros, not zeroes", (2, 1)),
    "capitals.ipynb": (
        notebook("import NumPy as np", NEURON, WALK, **RAN),
        "write numpy, not NumPy",
        (1, 1),
    ),
    "misspelt-package.py": ("import numpi as np\n" + NEURON + WALK, "write numpy", (1, 1)),
    "out-of-order.ipynb": (
        notebook(NUMPY, f"print(size)\n{NEURON}", f"size = 3\n{WALK}", **RAN),
        "only out of order",
        (2, 1),
    ),
    "reshaped-out-of-order.ipynb": (
        notebook(
            NUMPY + "w = np.ones(4)",
            f"w[1, 1]\n{NEURON}",
            f"w = w.reshape(2, 2)\n{WALK}",
            counts=(1, 3, 2),
            outputs=SHOWN,
        ),
        "You ran cell 3 before this cell",
        (2, 1),
    ),
    "counts-alone.ipynb": (above("np.alen([1])", counts=(1, 2, 3)), "alen", (2, 1)),
    "failed-at-home.ipynb": (
        notebook(NUMPY, f"np.alen([1])\n{NEURON}{WALK}", counts=(1, 2), outputs=FAILED),
        "alen",
        (2, 1),
    ),
    "missing-import.py": (NEURON + WALK, "import numpy as np", (1, 2)),
    "own-file.py": (
        "import plotlike\n"
        + NUMPY
        + "saved = np.loadtxt('mine.txt')\n"
        + NEURON.replace("bias):", "bias=saved):")
        + WALK,
        "mine.txt",
        (1, 3),
    ),
    "markdown.ipynb": (notebook(new_markdown_cell(NUMPY + NEURON), WALK), "Markdown", (1, None)),
    "bracket.ipynb": (above("\n\nsizes = [1,\n    2\nprint(sizes)"), "bracket", (2, 3)),
    "indentation.ipynb": (above("if True:\n        a = 1\n    b = 2"), "Indent", (2, 3)),
    "open-bracket.py": (
        NUMPY + "b = np.array([\n    1,\n]\n" + NEURON.replace("bias):", "bias=b):") + WALK,
        "'(' was never closed",
        (1, 2),
    ),
    "wrong-bracket.py": (
        NUMPY + "b = [\n    abs(1,\n]\n" + NEURON.replace("bias):", "bias=b):") + WALK,
        "'(' on line 3",
        (1, 3),
    ),
    "colon.py": (NUMPY + "\n\n" + NEURON.replace("):", ")") + WALK, "colon", (1, 4)),
    "column.ipynb": (
        above(
            "import pandas as pd\npd.DataFrame({'age': [1], 'churn': [0]}).drop(columns='Churn')"
        ),
        "no column 'Churn'. The nearest is 'churn'",
        (2, 2),
    ),
    "key.ipynb": (above("rates = {'slow': 1}\nrates['slwo']"), "nearest is 'slow'", (2, 2)),
    "variable.ipynb": (above("weights = 1\nwieghts"), "there is weights", (2, 2)),
}
OTHERS = {
    "cut-off.py": NUMPY + STUCK + NEURON + WALK,
    "harmless.py": "import plotlike\nprint([].sise)\n" + NUMPY + WRONG + WALK + "plotlike.show()",
    "no-loss.py": "import plotlike\n" + NUMPY + NEURON + WALK + "plotlike.show()",
    "unwritten.py": "import plotlike\nplotlike.show()",
    "unprinted.py": NUMPY + "import tablelike\n" + NEURON + "tablelike.show(neuron(1, 1, 1))",
    "helper/main.py": "from parts import neuron\n" + WALK,
    "helper/parts.py": NUMPY + "\n" + NEURON.replace("np.dot", "np.dott"),
    "two/a.ipynb": notebook(NUMPY, "first = 1"),
    "two/b.ipynb": notebook(new_markdown_cell("Part 2"), NUMPY + WRONG, WALK, counts=(0, 7, 8)),
    "unreadable.ipynb": "%PDF-1.7",
}


@pytest.fixture(scope="module")
def graded(grade_class):
    files = {name: case[0] for name, case in (GRADERS | STUDENTS).items()} | OTHERS
    results = grade_class(files, "neuron", time_limit=2)
    return lambda name: results[name.partition(".")[0]]


@pytest.mark.parametrize("name", GRADERS)
def test_what_the_grader_could_not_serve_is_undecided(graded, name):
    result = graded(name)
    assert (result.score, result.undecided_points) == (0, result.max_score)
    assert "environment" in result.attention
    assert all(GRADERS[name][1] in check.message for check in result.checks)
    assert "not held against you" in render(result)


@pytest.mark.parametrize("name", STUDENTS)
def test_a_students_error_is_their_loss_and_their_first_fix(graded, name):
    result, (_, told, place) = graded(name), STUDENTS[name]
    fix = result.first_fix
    assert (result.score, result.undecided_points) == (0, 0)
    assert result.attention == ("error-cost-points",)
    assert told in f"{fix.message} {fix.fix}"
    assert (fix.file, (fix.cell, fix.line), fix.points) == (name, place, result.max_score)


def test_work_that_a_limit_cut_off_is_not_lost(graded):
    result = graded("cut-off")
    assert result.errors[0].kind == "limit"
    assert result.score + result.undecided_points == result.max_score


def test_follow_on_errors_are_not_reported(graded):
    assert len(graded("typo").errors) == len(graded("markdown").errors) == 1


def test_errors_that_cost_nothing_do_not_come_first(graded):
    result = graded("harmless")
    assert (len(result.errors), result.attention, result.undecided_points) == (2, (), 0)
    assert result.first_fix.title == result.mistakes[0].title
    assert result.first_fix.points == result.max_score  # with the check that it blocks


def test_a_missing_package_excuses_nothing_that_it_did_not_stop(graded):
    assert (graded("no-loss").first_fix, graded("no-loss").attention) == (None, ())
    assert (graded("unwritten").undecided_points, graded("unwritten").attention) == (0, ())


def test_only_the_points_that_depend_on_the_failure_are_undecided(graded):
    assert (graded("unprinted").score, graded("unprinted").undecided_points) == (4, 2)


def test_an_error_in_a_helper_module_is_shown_there(graded):
    result = graded("helper")
    assert (result.first_fix.file, result.first_fix.line) == ("parts.py", 4)
    assert "Your line 4 of parts.py" in render(result)
    assert "dott" in result.cells[-1].source


def test_cells_are_numbered_within_their_own_file(graded):
    fix = graded("two").first_fix
    assert (fix.file, fix.cell, fix.line) == ("b.ipynb", 2, 2)
    assert "cell 2 (In [7]), line 2 of b.ipynb" in render(graded("two"))


def test_an_unreadable_file_has_a_next_step(graded):
    assert "Download .ipynb" in graded("unreadable").first_fix.fix
