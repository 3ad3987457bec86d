"""Choosing and sharing GPUs. A stand-in for nvidia-smi lists them; one test needs a real one."""

import os
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from lessongrader.course.catalog import Course
from lessongrader.errors import LessongraderError
from lessongrader.evidence.collected import Evidence, Incident
from lessongrader.evidence.records import Raised, Site
from lessongrader.intake.handin import HandIn
from lessongrader.pipeline import devices, folder, gpus, host
from lessongrader.pipeline.gpus import Gpu, NoGpuError, UnusableGpuError
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import Done
from lessongrader.pipeline.pool import Pool
from lessongrader.pipeline.trial import trial
from lessongrader.run import cache
from lessongrader.run.protocol import RunOptions
from lessongrader.run.runner import Runner, Work

LISTED = """<gpu><product_name>Card {0}</product_name><uuid>GPU-{0}{0}{0}</uuid>
<minor_number>{1}</minor_number><mig_mode><current_mig>{2}</current_mig></mig_mode>
<fb_memory_usage><free>16000 MiB</free></fb_memory_usage></gpu>"""
CARDS = (("a", 3, "N/A"), ("b", 0, "Disabled"), ("c", 1, "Enabled"), ("d", "N/A", "N/A"))
BIG, SMALL = Gpu("Big", "GPU-1", 4, 24000), Gpu("Small", "GPU-2", 0, 8000)
NEURON = Course().exercises["neuron"].reference


@pytest.fixture
def smi(tmp_path, monkeypatch):
    program = tmp_path / "nvidia-smi"
    listing = "".join(LISTED.format(*card) for card in CARDS)
    program.write_text(f"#!/bin/sh\necho '<nvidia_smi_log>{listing}</nvidia_smi_log>'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return program


def test_whole_gpus_are_found_with_their_device_numbers(smi):
    assert gpus.visible() == [
        Gpu("Card a", "GPU-aaa", 3, 16000),
        Gpu("Card b", "GPU-bbb", 0, 16000),
    ]


@pytest.mark.parametrize(
    ("names", "cards"), [("1", "b"), ("1, 0", "ba"), ("GPU-a", "a"), ("0,-1,1", "a"), ("0,0", "a")]
)
def test_only_visible_gpus_are_used(smi, monkeypatch, names, cards):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", names)
    assert "".join(gpu.name[-1] for gpu in gpus.visible()) == cards


@pytest.mark.parametrize("names", ["", "-1", "7", "GPU-", "2"])
def test_hidden_gpus_are_none(smi, monkeypatch, names):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", names)
    with pytest.raises(NoGpuError, match="CUDA_VISIBLE_DEVICES"):
        gpus.visible()


def test_a_broken_driver_is_named(smi):
    smi.write_text("#!/bin/sh\nexit 9\n")
    with pytest.raises(UnusableGpuError, match="nvidia-smi failed"):
        gpus.visible()


@pytest.mark.parametrize("workers", range(1, 18))
def test_shares_never_exceed_a_gpus_memory(workers):
    shares = gpus.shares([BIG, SMALL], workers)
    assert len(shares) == workers
    assert min(share.memory_mb for share in shares) >= 1024
    for gpu in (BIG, SMALL):
        assert sum(s.memory_mb + 768 for s in shares if s.uuid == gpu.uuid) <= gpu.free_mb


def test_workers_are_spread_by_free_memory_and_get_one_gpus_file():
    shares = gpus.shares([BIG, SMALL], 4)
    assert Counter(share.files[-1].name for share in shares) == {"nvidia4": 3, "nvidia0": 1}
    assert {len(share.files) for share in shares} == {4}


def test_memory_bounds_the_number_of_workers(monkeypatch):
    monkeypatch.setattr(host, "default_jobs", lambda _: 64)
    assert len(gpus.shares([SMALL], None)) == 4
    with pytest.raises(UnusableGpuError, match="enough for 4 runs at a time, not 5"):
        gpus.shares([SMALL], 5)


def test_no_two_runs_hold_one_share(tmp_path):
    shares, together, held = gpus.shares([BIG, SMALL], 4), threading.Barrier(4), []

    class Watched(Pool):
        def _ask(self, request):
            held.append((id(request.gpu), request.job.options.device))
            together.wait(30)
            return Done()

    job = Job(hand_in=HandIn.of(NEURON), course=tmp_path, assignment="", out=tmp_path)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(Watched({}, shares=shares).grade, [job] * 8))
    assert set(held[:4]) == set(held[4:]) == {(id(share), "gpu") for share in shares}


@pytest.mark.parametrize(
    ("choice", "trouble", "device", "warns"),
    [
        ("cpu", None, "cpu", False),
        ("auto", None, "gpu", False),
        ("auto", NoGpuError, "cpu", False),
        ("auto", UnusableGpuError, "cpu", True),
    ],
)
def test_the_device_is_settled_once(choice, trouble, device, warns, caplog):
    def pool_on(kind):
        if kind == "gpu" and trouble:
            raise trouble("None.")
        return nullcontext(kind)

    with devices.settled(choice, pool_on) as pool:
        assert pool == device
    assert bool(caplog.records) == warns


def test_a_run_is_never_reused_on_another_kind_of_device():
    work = Work(steps=["a = 1"])
    assert cache.key(work, RunOptions(), {}) != cache.key(work, RunOptions(device="gpu"), {})


def raising(error, message):
    return Evidence(records=[Raised(site=Site(step=0), error=error, message=message)])


def crashing(detail):
    return Evidence(incidents=[Incident(cause="crash", detail=detail, fatal=True)])


@pytest.mark.parametrize(
    ("evidence", "is_ours"),
    [
        (raising("ResourceExhaustedError", "OOM when allocating tensor"), True),
        (raising("InternalError", "Blas xGEMM launch failed"), True),
        (raising("FailedPreconditionError", "DNN library initialization failed"), True),
        (raising("UnimplementedError", "No deterministic GPU implementation"), True),
        (raising("OutOfMemoryError", "CUDA out of memory"), True),
        (raising("AcceleratorError", "CUDA error: unspecified launch failure"), True),
        (raising("AcceleratorError", "CUDA error: device-side assert triggered"), False),
        (crashing("signal 6"), True),
        (raising("InvalidArgumentError", "Matrix size-incompatible on /device:GPU:0"), False),
        (raising("NotFoundError", "data.csv; No such file"), False),
        (raising("ModuleNotFoundError", "No module named 'pycuda'"), False),
        (crashing("exit code 0"), False),
    ],
)
def test_a_gpus_failure_is_the_graders(evidence, is_ours, tmp_path, monkeypatch):
    monkeypatch.setattr(Runner, "_execute", lambda *_: evidence)
    work, given = Work(steps=["a = 1"]), (None, {}, tmp_path, (), RunOptions())
    assert Runner(*given).run(work).gpu == ""
    with pytest.raises(LessongraderError, match="The GPU failed") if is_ours else nullcontext():
        assert Runner(*given, gpus.shares([BIG], 1)[0]).run(work).gpu == "Big"


def grade(cli, out, device, **options):
    return cli("grade", NEURON, "-a", "neuron", "-o", out, "--device", device, **options)


def test_asking_for_a_missing_gpu_is_one_line(cli, tmp_path):
    done = grade(cli, tmp_path, "gpu", env={**os.environ, "PATH": str(tmp_path)})
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No GPU" in done.stderr and "--device cpu" in done.stderr


@pytest.mark.slow
def test_a_gpu_that_tensorflow_cannot_use_fails_its_trial(cli, smi, tmp_path):
    refused = grade(cli, tmp_path / "gpu", "gpu")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1), refused.stderr
    assert "trial run on Card a" in refused.stderr and "lessongrader[cuda]" in refused.stderr
    fallen_back = grade(cli, tmp_path / "auto", "auto")
    assert fallen_back.returncode == 0 and "The CPU is used instead" in fallen_back.stderr
    result = folder.read_result(tmp_path / "auto")
    assert (result.device, result.score) == ("cpu", result.max_score)


@pytest.mark.slow
def test_the_trial_passes_on_a_device_that_works():
    with Pool({}, 1) as pool:
        assert trial(pool, None, confine=True) == ""


ON_GPU = """
import keras, numpy as np, tensorflow as tf
tf.config.experimental.set_memory_growth(tf.config.list_physical_devices("GPU")[0], True)
model = keras.Sequential([keras.layers.Dense(32, "relu"), keras.layers.Dense(1)])
model.compile("adam", "mse")
loss = model.fit(np.random.rand(256, 8), np.random.rand(256), verbose=0).history["loss"]
print(model.weights[0].value.device, loss)
open("/etc/passwd")
"""


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU and its driver")
def test_a_confined_child_trains_on_a_real_gpu_repeatably(grade_class):
    results = grade_class({"a.py": ON_GPU, "b.py": ON_GPU}, "neuron", device="gpu", cache=False)
    first, second = (result.cells[0].outputs[0].text for result in results.values())
    assert "GPU:0" in first and first == second
    assert (results["a"].device, bool(results["a"].gpu)) == ("gpu", True)
    assert [error.message.split(":")[0] for error in results["a"].errors] == ["PermissionError"]
