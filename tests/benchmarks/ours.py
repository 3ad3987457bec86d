"""lessongrader, through its command line."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import lessongrader
from lessongrader.course.catalog import Course
from lessongrader.evidence.collected import Evidence
from lessongrader.pipeline import folder
from lessongrader.report import student
from lessongrader.result.model import Result
from lessongrader.run.cache import Cache
from tests.benchmarks.notebooks import STYLES_EXERCISE, Notebook, write_light
from tests.benchmarks.timing import Timed, require, timed
from tests.loopback import Cluster

Figures = dict[str, Any]

_PROGRAM = Path(sys.executable).with_name("lessongrader")
_LIGHT_ASSIGNMENT = "duel"
_NUMPY_EXERCISE = "neuron"
_QUICK_REPEATS, _CLASS_REPEATS = 7, 3


def _judged(out: Path) -> Result:
    result = folder.read_result(out)
    require(result.score, f"{result.student} is {result.status}, with no points: {result.errors}")
    require(not result.errors, f"{result.student} did not run cleanly: {result.errors}")
    require(not result.undecided_points, f"{result.student} has undecided points.")
    return result


def _marked(notebook: Notebook, out: Path) -> Result:
    result = _judged(out)
    own = [check for check in result.checks if check.exercise == notebook.exercise]
    lost = [f"{check.id}: {check.message}" for check in own if check.points < check.max_points]
    require(own and not lost, f"{notebook.name} did not get its marks: {lost}")
    return result


def _own_code(result: Result) -> float:
    return result.seconds["run"] - result.seconds["record"]


class Ours:
    def __init__(self, notebooks: Sequence[Notebook], scratch: Path) -> None:
        self._notebooks, self._scratch = notebooks, scratch
        self._cache = scratch / "cache"
        self._environment = {**os.environ, "LESSONGRADER_CACHE": str(self._cache)}

    def _run(self, *arguments: object, watch_parents: bool = False) -> Timed:
        return timed([_PROGRAM, *arguments], self._environment, self._scratch, watch_parents)

    def _fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def warm(self) -> None:
        """Reads the libraries from disk once, unpacks the data, and lists Matplotlib's fonts."""
        compileall.compile_dir(Path(lessongrader.__file__).parent, quiet=1)
        reference = Course().exercises[_LIGHT_ASSIGNMENT].reference
        self._run("grade", reference, "-a", _LIGHT_ASSIGNMENT, "-o", self._fresh(), "--no-cache")

    def _batches(self, *options: str) -> tuple[float, list[Result]]:
        out = self._fresh()
        lessons = dict.fromkeys(notebook.path.parent for notebook in self._notebooks)
        runs = [
            self._run("batch", at, "-a", at.name, "-o", out / at.name, *options) for at in lessons
        ]
        results = [
            _marked(each, folder.of_student(out / each.path.parent.name, each.name))
            for each in self._notebooks
        ]
        return sum(run.seconds for run in runs), results

    def whole_class(self) -> Figures:
        """The median run. One takes so short a time that a busy host could decide it."""
        runs = [self._batches("--no-cache") for _ in range(_CLASS_REPEATS)]
        seconds, results = sorted(runs, key=lambda run: run[0])[len(runs) // 2]
        require(not any(result.from_cache for result in results), "The cache was used.")
        student.warm()
        return {
            "seconds": seconds,
            "runs": [run[0] for run in runs],
            "stages": {r.student: {**r.seconds, "report": self._reporting(r)} for r in results},
            "private_mb": {result.student: result.peak_memory_mb for result in results},
        }

    def _reporting(self, result: Result) -> float:
        """A result cannot hold the time that writing it takes, so it is written once more."""
        out, began = self._fresh(), time.process_time()
        folder.write_result(out, result)
        return time.process_time() - began

    def cluster(self) -> Figures:
        """The workers are up but idle, so starting their warm parents is part of the time."""
        options = ("--no-cache", "--jobs", "2")
        local, here = self._batches(*options)
        with Cluster(self._fresh()) as cluster:
            address = cluster.start("first", "second")
            remote, there = self._batches(*options, "--cluster", address)
        same = [result.checks for result in here] == [result.checks for result in there]
        require(same, "The cluster's grades differ from the local ones.")
        return {"local": local, "cluster": remote}

    def mixed_class(self, notebooks: Sequence[Notebook]) -> float:
        lesson, out = notebooks[0].path.parent, self._fresh()
        run = self._run("batch", lesson, "-a", lesson.name, "-o", out, "--no-cache")
        for each in notebooks:
            _judged(folder.of_student(out, each.name))
        return run.seconds

    def style(self, script: Path) -> float:
        out = self._fresh()
        run = self._run("grade", script, "-a", STYLES_EXERCISE, "-o", out, "--no-cache")
        _judged(out)
        return run.seconds

    def cold(self) -> Figures:
        alone = {}
        for notebook in (each for each in self._notebooks if each.is_reference):
            out = self._fresh()
            run = self._run(
                "grade", notebook.path, "-a", notebook.exercise, "-o", out, "--no-cache"
            )
            _marked(notebook, out)
            alone[notebook.name] = run.seconds
        return {"alone": alone}

    @cached_property
    def evidence(self) -> list[Evidence]:
        """Of the class, which is graded once more to fill the cache."""
        self._batches()
        runs = self._cache / "runs"
        found = [run for file in sorted(runs.glob("*.json")) if (run := Cache(runs).get(file.stem))]
        require(len(found) == len(self._notebooks), f"The cache holds {len(found)} runs.")
        return found

    def regrade(self) -> Figures:
        count = len(self.evidence)
        seconds, results = self._batches()
        require(all(result.from_cache for result in results), "A notebook was run again.")
        return {"seconds": seconds, "each": seconds / count}

    def _median(self, *arguments: object) -> float:
        return statistics.median(self._run(*arguments).seconds for _ in range(_QUICK_REPEATS))

    def quick(self) -> Figures:
        return {word: self._median(word) for word in ("--help", "list")}

    def one_file(self) -> Figures:
        """Where the grader's own time is nearly all that there is."""
        script, out = Course().exercises[_NUMPY_EXERCISE].reference, self._fresh()
        cold = self._median("grade", script, "-a", _NUMPY_EXERCISE, "-o", out, "--no-cache")
        _marked(Notebook(script, _NUMPY_EXERCISE), out)
        cached, saves = {}, {_NUMPY_EXERCISE: self._saves(script, _NUMPY_EXERCISE)}
        require(self.evidence, "The cache is empty.")
        for each in (each for each in self._notebooks if each.is_reference):
            call = ("grade", each.path, "-a", each.exercise, "-o", out)
            self._run(*call)
            cached[each.exercise] = self._median(*call)
            require(_marked(each, out).from_cache, f"{each.name} was run again.")
        script = Course().exercises[STYLES_EXERCISE].reference
        saves[STYLES_EXERCISE] = self._saves(script, STYLES_EXERCISE)
        return {"cold": cold, "cached": cached, "saves": saves}

    def _saves(self, script: Path, exercise: str) -> float:
        """From a save under `--watch` to its feedback, less the time of the script itself."""
        (saved := self._fresh() / script.name).write_text(script.read_text())
        out, added = self._fresh(), []
        call = [_PROGRAM, "check", saved, "-a", exercise, "-o", out, "--watch", "--no-cache"]
        environment = self._environment | {"PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(call, env=environment, stdout=subprocess.PIPE, text=True) as watch:
            checked = (line for line in watch.stdout if line.startswith("Watching"))
            try:
                require(next(checked, None), "`check --watch` ended.")
                for number in range(3):
                    began = time.monotonic()
                    saved.write_text(f"{script.read_text()}\n# %%\nedit = {number}\n")
                    require(next(checked, None), "`check --watch` ended.")
                    added.append(time.monotonic() - began - _own_code(_judged(out)))
            finally:
                watch.terminate()
        return statistics.median(added)

    def light(self, count: int) -> Figures:
        given, out = self._fresh(), self._fresh()
        places = [folder.of_student(out, each.name) for each in write_light(given, count)]
        call = ("batch", given, "-a", _LIGHT_ASSIGNMENT, "-o", out, "--no-cache")
        run = self._run(*call, watch_parents=True)
        for result in map(folder.read_result, places):
            ran = result.score is not None and not result.errors and result.cells[-1].outputs
            require(ran, f"{result.student} did not run: {result.errors}")
        finished = [(place / folder.RESULT).stat().st_mtime for place in places]
        return {
            "each": run.seconds / count,
            "each_once_started": (max(finished) - min(finished)) / (count - 1),
            "parents_mb": run.parents_mb,
        }
