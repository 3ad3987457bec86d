"""Times each feature at its usual size and at ten times that, and prints a Markdown table.

python -m tests.benchmarks.growth SCRATCH [FEATURE ...] [--through INTERFACE ...] [--sizes 1 10]

Figures are CPU seconds (user and system) of a new process and all that it starts, with an empty
cache and nothing subtracted. Those of `review` are taken inside this process. SCRATCH must be new.
"""

import argparse
import ctypes
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import jupytext
import nbformat

from lessongrader.authoring.scaffold import scaffold
from lessongrader.pipeline import folder
from lessongrader.pipeline.roll import read_roll
from tests.benchmarks.review_pages import review_seconds
from tests.benchmarks.timing import require, timed
from tests.benchmarks.workloads import FEATURES, STUDENTS, Feature, write_class

Rows = Iterator[tuple[str, str, str, float]]  # feature, what was multiplied, interface, time

PR_SET_CHILD_SUBREAPER = 36
COMMAND = ["-m", "lessongrader"]
OPTIONS = "lessongrader.Options(course='course', jobs=1)"
ON_TASK = ["--assignment", "task", "--course", "course", "--out"]
GRADE = {
    "command": [*COMMAND, "grade", "work", *ON_TASK, "command"],
    "API": ["-c", f"import lessongrader; lessongrader.grade('work', 'task', 'API', {OPTIONS})"],
    # As `jupyter execute`, whose script an environment that borrows its packages does not have.
    "notebook": ["-c", "from nbclient.cli import main; main()", "student/answer.ipynb"],
}
PACK = [*COMMAND, "pack", "week", "--course", "course", "--out", "pack"]
BATCH = {
    "command": [*COMMAND, "batch", "class", "--jobs", "1", *ON_TASK, "command"],
    "API": ["-c", f"import lessongrader; lessongrader.batch('class', 'task', 'API', {OPTIONS})"],
}
AFTER_BATCH = {
    "adding one student": "batch newcomer --jobs 1 -a task --course course --out command",
    "`deadline`": "deadline command --due 2026-10-05T23:59 --per-day 1 --times times.csv",
    "`adjust`": "adjust command 1000 --points 1 --reason Bonus",
    "`export`": "export command --gradebook book.csv",
}


def cpu_seconds(arguments: list[str], top: Path, interface: str) -> float:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"LESSONGRADER_CACHE": str(top / f"cache-{interface}"), "PATH": path}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed([sys.executable, *arguments], environment, top)
    with suppress(ChildProcessError):
        while True:
            os.wait()  # a process that outlives its parent counts too
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def write_notebook(top: Path) -> None:
    notebook = jupytext.read(top / "work/answer.py", fmt="py:percent")
    first = "import lessongrader; lessongrader.record('task', '../course')"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(first))
    notebook.cells.append(nbformat.v4.new_code_cell("lessongrader.feedback('../notebook')"))
    (top / "student").mkdir()
    nbformat.write(notebook, top / "student/answer.ipynb")


def one_hand_in(feature: Feature, top: Path, times: int, interfaces: list[str]) -> Rows:
    feature.write(top, times)
    write_notebook(top)
    for interface in interfaces:
        if interface == "notebook" and not feature.suits_a_notebook(top):
            continue
        seconds = cpu_seconds(GRADE[interface], top, interface)
        result = folder.read_result(top / interface)
        is_judged = result.score and not result.undecided_points
        require(is_judged, f"The answer was not judged in full: see {top / interface}")
        yield feature.title, feature.multiplied, interface, seconds


def whole_class(top: Path, times: int, interfaces: list[str]) -> Rows:
    write_class(top, times)
    multiplied = f"{STUDENTS} hand-ins"
    for interface in (each for each in interfaces if each in BATCH):
        seconds = cpu_seconds(BATCH[interface], top, interface)
        require(len(read_roll(top / interface).students) == STUDENTS * times, "Some are missing.")
        yield "`batch`, with similar code", multiplied, interface, seconds
    if "command" in interfaces:
        for title, words in AFTER_BATCH.items():
            seconds = cpu_seconds([*COMMAND, *words.split()], top, "command")
            yield title, multiplied, "command", seconds
        for title, seconds in review_seconds(top / "command"):
            yield f"`review`: {title}", multiplied, "pages", seconds


def packing(top: Path, times: int) -> Rows:
    for name in ("convnet", "probes"):
        FEATURES[name].write(top / name, times)
        yield "`pack`", FEATURES[name].multiplied, "command", cpu_seconds(PACK, top / name, "pack")
    for number in range(times):
        scaffold(top / "course", "week", f"task-{number}", "function")
    yield "`pack`", "1 exercise", "command", cpu_seconds(PACK, top, "pack")


def measured(name: str, scratch: Path, times: int, interfaces: list[str]) -> Rows:
    top = scratch / f"{name}-{times}"
    if name == "class":
        return whole_class(top, times, interfaces)
    if name == "pack":
        return packing(top, times)
    return one_hand_in(FEATURES[name], top, times, interfaces)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("features", nargs="*", help=f"of: {', '.join(FEATURES)}, class, pack")
    parser.add_argument("--through", nargs="+", choices=GRADE, default=list(GRADE))
    parser.add_argument("--sizes", nargs=2, type=int, default=[1, 10])
    asked = parser.parse_args()
    asked.scratch.mkdir()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    print("| feature | multiplied | interface | {}x, s | {}x, s | ratio |".format(*asked.sizes))
    print("| --- | --- | --- | ---: | ---: | ---: |")
    usual = [
        name for name, each in FEATURES.items() if each.kind != "pytorch" or find_spec("torch")
    ]
    for name in asked.features or [*usual, "class", "pack"]:
        both = (measured(name, asked.scratch.resolve(), n, asked.through) for n in asked.sizes)
        for (*labels, small), (*_, large) in zip(*both, strict=True):
            cells = [*labels, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
