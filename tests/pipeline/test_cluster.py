"""A class on a real scheduler with two worker processes, over TLS on loopback."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import lessongrader
from lessongrader import Options, UsageError
from lessongrader.course.catalog import Course
from lessongrader.pipeline import folder
from lessongrader.pipeline.cluster.compatibility import Installation
from tests.loopback import Cluster, wait_until

COURSE = """
bundled = ["churn"]
lessons = {basics = ["neuron"]}
[datasets.walks]
title = "Walks"
file = "walks.csv"
label = "went"
classes = ["no", "yes"]
"""
SLOW = "import time\nopen('started', 'w').close()\ntime.sleep(1.5)\n"
COSTS = {"seconds", "peak_memory_mb", "from_cache"}


def write_course_and_class(top):
    neuron = Course().exercises["neuron"]
    own = top / "course/exercises/basics/neuron"
    shutil.copytree(neuron.folder, own)
    shutil.copy(neuron.folder.parent / "lesson.md", own.parent)
    settings = own / "exercise.toml"
    settings.write_text(f'datasets = ["walks"]\n{settings.read_text()}')
    (top / "course/exercises/course.toml").write_text(COURSE)
    (top / "course/walks.csv").write_text("sun,went\n0.25,no\n0.75,yes\n")
    right = neuron.reference.read_text()
    files = {
        "ada.py": SLOW + right,
        "ben.py": SLOW + right.replace(" + bias", ""),
        "cy/main.py": f"{right}\nprint(open('walks.csv').read(), open('own.bin', 'rb').read())",
        # The kernel leads `open` into the run's folder; `_io.open` meets the guard behind that.
        "dee.py": "import _io, numpy\nprint(numpy.random.rand())\n"
        f"_io.open({str(own / 'checks.py')!r})",
        "eve.ipynb": "{",
    }
    for name, content in files.items():
        (top / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (top / "class" / name).write_text(content)
    (top / "class/cy/own.bin").write_bytes(b"\xff\x00")


def tls_settings(top):
    if not shutil.which("openssl"):
        pytest.skip("There is no openssl to make the cluster's certificate with.")
    key, certificate = top / "key.pem", top / "certificate.pem"
    command = "openssl req -x509 -nodes -days 1 -subj /CN=test -newkey ed25519".split()  # noqa: SIM905
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = {"CA_FILE": certificate}
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        settings |= {f"{role}__CERT": certificate, f"{role}__KEY": key}
    return {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name, path in settings.items()}


@pytest.fixture(scope="module")
def site(tmp_path_factory, cli):
    top = tmp_path_factory.mktemp("cluster")
    write_course_and_class(top)
    with pytest.MonkeyPatch.context() as patch, Cluster(top / "nodes", "tls") as cluster:
        for name, value in tls_settings(top).items():
            patch.setenv(name, value)
        address = cluster.start("first", "second")

        def batch(out, *options, **more):
            call = ("class", "-a", "neuron", "--course", "course", "-o", out, *options)
            return cli("batch", *call, cwd=top, **more)

        def results(out):
            return {at.name: folder.read_result(at) for at in (top / out / "students").iterdir()}

        yield SimpleNamespace(
            top=top, cluster=cluster, address=address, batch=batch, results=results
        )


@pytest.fixture(scope="module")
def orphans(site):
    """Grades the class, and kills a worker while it runs a submission."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(site.batch, "remote", "--cluster", site.address)
        home = site.cluster.folder / "first"
        wait_until(lambda: running.done() or any(home.glob("*/*/work/started")))
        assert not running.done(), running.result().stderr
        left = site.cluster.kill("first")
    assert running.result().returncode == 0, running.result().stderr
    return left


def test_grades_equal_the_local_ones_although_a_worker_was_killed(site, orphans):
    assert site.batch("local", "--no-cache").returncode == 0
    remote, local = (
        {name: each.model_dump(exclude=COSTS) for name, each in site.results(out).items()}
        for out in ("remote", "local")
    )
    assert remote == local
    assert remote["ada"]["score"] == remote["ada"]["max_score"] > remote["ben"]["score"]
    assert remote["eve"]["status"] == "ungradable"
    assert remote["ada"]["device"] == "cpu"
    assert (site.top / "remote/grades.csv").read_text() == (
        site.top / "local/grades.csv"
    ).read_text()


def test_runs_are_confined_and_get_their_files(site, orphans):
    results = site.results("remote")
    assert "PermissionError" in results["dee"].errors[0].message
    printed = "".join(output.text for output in results["cy"].cells[0].outputs)
    assert "0.75,yes" in printed
    assert r"b'\xff\x00'" in printed


def test_a_worker_uses_no_path_of_the_caller_and_stays_warm(site, orphans):
    servers = site.cluster.processes["second"].children()
    (parent,) = (each for each in servers if "lessongrader.kernel" in each.cmdline())
    setup = Path(parent.cwd(), "setup.json").read_text()
    assert "walks.csv" in setup
    assert str(site.top / "course") not in setup


def test_nothing_outlives_a_killed_worker(orphans):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert orphans
    wait_until(lambda: all(map(has_ended, orphans)), 30)


def test_a_second_batch_resumes_from_the_callers_cache(site, orphans):
    assert site.batch("again", "--cluster", site.address).returncode == 0
    assert all(each.from_cache for name, each in site.results("again").items() if name != "eve")
    assert not list(site.cluster.folder.glob("*/cache/runs"))


@pytest.mark.slow
def test_a_network_trains_to_the_same_figures(site, orphans, cli, reference):
    (site.top / "duel").mkdir()
    (site.top / "duel/fay.py").write_text(reference("duel"))
    for out, options in {"here": (), "there": ("--cluster", site.address)}.items():
        done = cli("batch", "duel", "-a", "duel", "-o", out, "--no-cache", *options, cwd=site.top)
        assert done.returncode == 0, done.stderr
    here, there = site.results("here")["fay"], site.results("there")["fay"]
    assert there.score == there.max_score
    assert there.checks == here.checks


@pytest.mark.slow
def test_wrong_calls_get_one_line(site, orphans):
    hidden = {**os.environ, "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": ""}
    no_tls = site.batch("out", "--cluster", site.address, env=hidden)
    assert (no_tls.returncode, no_tls.stderr.count("\n")) == (2, 1), no_tls.stderr
    assert "distributed.comm.tls" in no_tls.stderr
    if not shutil.which("nvidia-smi"):
        no_gpu = site.batch("out", "--cluster", site.address, "--device", "gpu")
        assert (no_gpu.returncode, no_gpu.stderr.count("\n")) == (2, 1), no_gpu.stderr
        assert "Worker tls://127.0.0.1" in no_gpu.stderr and "No GPU" in no_gpu.stderr
        assert site.batch("out", "--cluster", site.address, "--device", "auto").returncode == 0


@pytest.mark.slow
def test_a_worker_with_other_versions_stops_the_batch(site, orphans, tmp_path):
    (tmp_path / "lightgbm-0.1.dist-info").mkdir()
    (tmp_path / "lightgbm-0.1.dist-info/METADATA").write_text("Name: lightgbm\nVersion: 0.1\n")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    site.cluster.add_worker("odd", PYTHONPATH=path)
    site.cluster.await_worker("odd")
    done = site.batch("refused", "--cluster", site.address)
    site.cluster.kill("odd")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "has lightgbm 0.1, not" in done.stderr
    assert not (site.top / "refused/grades.csv").exists()


@pytest.mark.slow
def test_a_lost_scheduler_ends_the_batch_with_advice(site, orphans):
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(site.batch, "cut", "--cluster", site.address, "--no-cache")
        home = site.cluster.folder / "second"
        wait_until(lambda: running.done() or any(home.glob("*/*/work/started")))
        site.cluster.kill("scheduler")
    assert running.result().returncode == 4, running.result().stderr
    assert "Give the same command again" in running.result().stderr


def test_workers_must_offer_the_same_packages():
    def having(*packages):
        return Installation(versions={}, platform=json.dumps(["", "x86_64", packages]))

    assert "torch-2" in having("numpy-2", "torch-2").differences(having("numpy-2"))
    assert not having("numpy-2").differences(having("numpy-2"))


def test_an_empty_address_starts_no_cluster_of_its_own(tmp_path):
    with pytest.raises(UsageError, match="empty"):
        lessongrader.batch(tmp_path, "neuron", tmp_path / "out", Options(cluster=""))
