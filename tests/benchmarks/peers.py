"""nbgrader and otter, set up as an instructor would and given every advantage that is cheap."""

import json
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
import numpy as np

from lessongrader.course.catalog import Course
from lessongrader.pipeline import host
from tests.benchmarks.notebooks import Notebook
from tests.benchmarks.timing import Timed, require, timed

Figures = dict[str, Any]

# Runs as each kernel starts. Every notebook imports Keras anyway, and an uncompressed archive
# loads faster than the compressed files that Keras keeps and hashes.
_SERVE_DATA = """\
import keras
import numpy


def _serve(name, path):
    def load_data():
        with numpy.load(path) as a:
            return (a["x_train"], a["y_train"]), (a["x_test"], a["y_test"])

    getattr(keras.datasets, name).load_data = load_data

"""
# IPython sets `last_value` when a cell raises.
_TOKEN_TEST = "import sys; assert not hasattr(sys, 'last_value')"
_OTTER_TEST = f"""\
from otter.test_files import test_case

OK_FORMAT = False
name = "token"


@test_case(points=1)
def test_ran():
    {_TOKEN_TEST}
"""
_NBGRADER_CELL = {
    **{"grade": True, "grade_id": "token", "points": 1},
    **{"locked": True, "solution": False, "task": False, "schema_version": 3},
}
_NBGRADER_CONFIG = """\
c = get_config()
c.CourseDirectory.course_id = "bench"
c.Execute.timeout = 3600
c.Execute.startup_timeout = 600
c.Execute.iopub_timeout = 600
"""


class Peers:
    def __init__(self, venv: Path, folder: Path) -> None:
        self._bin, self._folder = venv / "bin", folder
        specs = Course().datasets.values()
        self._files = [spec.file for spec in specs if not spec.keras]
        startup = folder / "ipython" / "profile_default" / "startup"
        startup.mkdir(parents=True)
        script = _SERVE_DATA
        for spec in (spec for spec in specs if spec.keras):
            np.savez(folder / spec.file.name, **np.load(spec.file))
            script += f"_serve({spec.keras!r}, {str(folder / spec.file.name)!r})\n"
        (startup / "data.py").write_text(script)
        self._serve_data = script
        self._settings = {
            "PATH": f"{self._bin}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": "",
            "IPYTHONDIR": str(folder / "ipython"),
            "JUPYTER_CONFIG_DIR": str(folder / "jupyter"),
            "JUPYTER_DATA_DIR": str(folder / "jupyter"),
            "MPLCONFIGDIR": str(folder / "matplotlib"),
            "CUDA_VISIBLE_DEVICES": "-1",
        }

    def _run(self, program: str, *arguments: object, cwd: Path, one_thread: bool = False) -> Timed:
        inherited = host.worker_environment() if one_thread else os.environ
        return timed([self._bin / program, *arguments], {**inherited, **self._settings}, cwd)

    def warm(self, libraries: dict[str, str]) -> dict[str, str]:
        """Reads the libraries from disk once, and holds them to our versions. Gives the peers'."""
        names = [*(set(libraries) - {"python", "lessongrader"}), "nbgrader", "otter-grader"]
        script = (
            "import json, os, platform, importlib.metadata as m\n"
            "import keras, lightgbm, nbgrader.apps, otter.cli, seaborn, tensorflow\n"
            "assert os.path.exists(keras.Model.__init__.__globals__['__cached__']), 'no bytecode'\n"
            f"found = {{name: m.version(name) for name in {names}}}\n"
            "print(json.dumps(found | {'python': platform.python_version()}))"
        )
        found = json.loads(self._run("python", "-B", "-c", script, cwd=self._folder).lines[-1][1])
        for name in found.keys() & libraries.keys():
            require(found[name] == libraries[name], f"The peers have {name} {found[name]}.")
        return {name: found[name] for name in ("nbgrader", "otter-grader")}

    def plain(self, script: Path) -> float:
        """Under Python alone, which may use every core."""
        code = f"{self._serve_data}import runpy; runpy.run_path({str(script)!r})"
        return self._run("python", "-c", code, cwd=self._folder).seconds

    def grade(self, peer: str, shares: Sequence[Sequence[Notebook]]) -> Figures:
        """One process for each share of the class, all at once. Setting up is not timed."""
        prepare = {"nbgrader": self._nbgrader, "otter": self._otter}[peer]
        folders = [Path(tempfile.mkdtemp(dir=self._folder)) for _ in shares]
        legs = [prepare(*each, len(shares) > 1) for each in zip(shares, folders, strict=True)]
        began = time.monotonic()
        with ThreadPoolExecutor(len(legs)) as threads:
            done = list(threads.map(lambda leg: leg(), legs))
        seconds = time.monotonic() - began
        check = {"nbgrader": self._check_nbgrader, "otter": self._check_otter}[peer]
        for share, folder in zip(shares, folders, strict=True):
            check(share, folder)
        return {
            "peer": peer,
            "processes": len(shares),
            "seconds": seconds,
            "alone": {name: alone for each in done for name, alone in each["alone"].items()},
            "largest_mb": max(each["largest_mb"] for each in done),
        }

    def _nbgrader(
        self, notebooks: Sequence[Notebook], root: Path, one_thread: bool
    ) -> Callable[[], Figures]:
        """The whole share is one assignment, so that nbgrader starts only twice."""
        (root / "nbgrader_config.py").write_text(_NBGRADER_CONFIG)
        test = nbformat.v4.new_code_cell(_TOKEN_TEST, metadata={"nbgrader": _NBGRADER_CELL})
        source = root / "source" / "work"
        source.mkdir(parents=True)
        for file in self._files:
            shutil.copy(file, source)
        for notebook in notebooks:
            content = nbformat.read(notebook.path, 4)
            content.cells.append(test)
            submitted = root / "submitted" / notebook.name / "work"
            submitted.mkdir(parents=True)
            nbformat.write(content, submitted / "answer.ipynb")
        master = nbformat.v4.new_notebook(cells=[test], metadata=content.metadata)
        nbformat.write(master, source / "answer.ipynb")
        self._run("nbgrader", "generate_assignment", "work", cwd=root)

        def leg() -> Figures:
            runs = [
                self._run("nbgrader", command, "work", cwd=root, one_thread=one_thread)
                for command in ("autograde", "generate_feedback")
            ]
            return {
                "alone": {
                    n.name: sum(_alone(run, n, notebooks) for run in runs) for n in notebooks
                },
                "largest_mb": max(run.largest_mb for run in runs),
            }

        return leg

    def _check_nbgrader(self, notebooks: Sequence[Notebook], root: Path) -> None:
        for notebook in notebooks:
            graded = nbformat.read(root / "autograded" / notebook.name / "work/answer.ipynb", 4)
            cells = [cell for cell in graded.cells if cell.cell_type == "code" and cell.source]
            errors = [o.ename for c in cells for o in c.outputs if o.output_type == "error"]
            require(not errors, f"Under nbgrader, {notebook.name} raised {errors}.")
            ran = all(cell.execution_count for cell in cells)
            require(ran, f"nbgrader skipped a cell of {notebook.name}.")
            page = root / "feedback" / notebook.name / "work/answer.html"
            marked = "(Score: 1.0 / 1.0)" in page.read_text(encoding="utf-8")
            require(marked, f"nbgrader did not give {notebook.name} its point.")

    def _otter(
        self, notebooks: Sequence[Notebook], root: Path, one_thread: bool
    ) -> Callable[[], Figures]:
        """`otter run` takes one notebook a call, and has no time-out."""
        with zipfile.ZipFile(root / "autograder.zip", "w") as bundle:
            bundle.writestr("otter_config.json", "{}")
            bundle.writestr("tests/token.py", _OTTER_TEST)
            for file in self._files:
                bundle.write(file, f"files/{file.name}")
        for notebook in notebooks:
            (root / notebook.name).mkdir()

        def leg() -> Figures:
            runs = {
                n.name: self._run(
                    "otter", "run", "-o", n.name, n.path, cwd=root, one_thread=one_thread
                )
                for n in notebooks
            }
            return {
                "alone": {name: run.seconds for name, run in runs.items()},
                "largest_mb": max(run.largest_mb for run in runs.values()),
            }

        return leg

    def _check_otter(self, notebooks: Sequence[Notebook], root: Path) -> None:
        for notebook in notebooks:
            tests = json.loads((root / notebook.name / "results.json").read_bytes())["tests"]
            score = sum(test.get("score", 0) for test in tests)
            require(score == 1, f"otter did not give {notebook.name} its point: {tests}")


def _alone(run: Timed, notebook: Notebook, everyone: Sequence[Notebook]) -> float:
    """What a command would take for one notebook: its own start and exit, and that one's turn."""

    def span(*notebooks: Notebook) -> float:
        times = [at for at, line in run.lines if any(f"/{n.name}/" in line for n in notebooks)]
        return max(times) - min(times)

    return run.seconds - span(*everyone) + span(notebook)


def balanced(
    notebooks: Sequence[Notebook], seconds: dict[str, float], count: int
) -> list[list[Notebook]]:
    """Shares that take equally long, from times that an instructor would not know beforehand."""
    shares: list[list[Notebook]] = [[] for _ in range(min(count, len(notebooks)))]
    for notebook in sorted(notebooks, key=lambda each: -seconds.get(each.name, 1)):
        min(shares, key=lambda share: sum(seconds.get(n.name, 1) for n in share)).append(notebook)
    return shares
