"""Whatever is killed, the same command ends with the same grades and leaves nothing running."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from lessongrader import atomic

WORK = """
import time
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
table = pd.read_csv("churn.csv")
HistGradientBoostingClassifier(max_iter={}).fit(table.iloc[:, :5], table.churn)
open("started", "w")
time.sleep(1)
"""
GRADES = [f"student-{n},graded,1,10" for n in (1, 2, 3)]


@pytest.fixture
def start(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "temp").mkdir()
    for n in (1, 2, 3):
        (tmp_path / f"class/student-{n}.py").write_text(
            WORK.format(n) + f"# {tmp_path}\n'{tmp_path}'.strip()"
        )
    command = [sys.executable, "-m", "lessongrader", "batch", "class", "-a", "duel", "-o", "out"]
    env = {**os.environ, "TMPDIR": str(tmp_path / "temp")}
    started = []
    # A background job ignores SIGINT, and its children inherit that. A handler is not inherited.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)

    def run():
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        started.append(psutil.Popen(command, cwd=tmp_path, env=env, text=True, **quiet))
        return started[-1]

    yield run
    signal.signal(signal.SIGINT, before)
    for process in started:
        if process.poll() is None:
            process.kill()
        process.wait()
        process.stderr.close()


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def mid_run(grader, tmp_path):
    wait_until(lambda: any(tmp_path.glob("temp/*/*/work/started")))
    return grader.children(recursive=True)


def server(grader, module):
    return next(child for child in grader.children() if module in child.cmdline())


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def grades(tmp_path):
    lines = (tmp_path / "out/grades.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    return [",".join(line.split(",")[:4]) for line in lines]


def test_after_ctrl_c_and_kill_9_two_runs_at_once_finish_the_job(start, tmp_path):
    for how in (signal.SIGINT, signal.SIGKILL):
        grader = start()
        family = mid_run(grader, tmp_path)
        grader.send_signal(how)
        assert "Traceback" not in grader.communicate()[1]
        wait_until(lambda family=family: all(map(is_gone, family)))
        assert not list((tmp_path / "temp").iterdir())
    both = start(), start()
    assert [grader.wait() for grader in both] == [0, 0]
    assert grades(tmp_path) == GRADES


def test_the_death_of_a_worker_and_of_the_warm_parent_changes_no_grade(start, tmp_path):
    grader = start()
    family = mid_run(grader, tmp_path)
    server(grader, "lessongrader.pipeline.worker").children()[0].kill()
    server(grader, "lessongrader.kernel").kill()
    assert grader.wait() == 0
    assert grades(tmp_path) == GRADES
    assert all(map(is_gone, family))


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    atomic.write(tmp_path / "result.json", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        atomic.write(tmp_path / "result.json", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
