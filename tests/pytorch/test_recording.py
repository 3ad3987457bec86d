"""Loops of every style are recorded, and compute what they would without the recorder."""

import os
import subprocess
import sys

import pytest

from lessongrader.authoring.recording import record
from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.evidence.records import Raised, Unobserved
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs
from lessongrader.pipeline import host
from lessongrader.pipeline.grading import Grader, Options
from lessongrader.pipeline.trial import trial

STYLES = ["plain", "by hand", "closure", "saliency", "sigmoid outside", "best kept"]
LOOPS = f"""
import copy, hashlib, random
import numpy as np, pandas as pd

before = random.random(), np.random.rand()
library = __import__("tor" + "ch")  # so that nothing has imported it ahead
nn, F, data = library.nn, library.nn.functional, library.utils.data
print(before, library.rand(1).item())
table = library.tensor(pd.read_csv("churn.csv").to_numpy("float32"))
x, y = (table[:, :5] - table[:640, :5].mean(0)) / table[:640, :5].std(0), table[:, 5]
for style in {STYLES}:
    layers = [nn.Linear(5, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, 1)]
    model, seen = nn.Sequential(*layers), []
    layers[0].register_forward_hook(lambda *given: seen.append(len(given[2])))
    adam = library.optim.Adam(model.parameters(), 0.01)

    def gradients():
        model.zero_grad()
        said = model(rows).squeeze(1)
        if style == "sigmoid outside":
            F.binary_cross_entropy(said.sigmoid(), labels).backward()
        else:
            F.binary_cross_entropy_with_logits(said, labels).backward()

    for epoch in range(3):
        model.train()
        for rows, labels in data.DataLoader(data.TensorDataset(x[:640], y[:640]), 160, True):
            if style == "closure":
                adam.step(gradients)
                continue
            gradients()
            if style != "by hand":
                adam.step()
            for weight in model.parameters() if style == "by hand" else ():
                weight.data -= 0.1 * weight.grad
        model.eval()
        if style == "saliency":
            model(x[800:].clone().requires_grad_()).sum().backward()
        model(x[:640]), model(x[640:800])
        best = copy.deepcopy(model.state_dict()) if epoch == 1 else best if epoch else None
    if style == "best kept":
        model.load_state_dict(best)
    tests = library.cat([model(rows) for rows in data.DataLoader(x[800:], 100)])
    print(hashlib.md5(tests.detach().numpy().tobytes()).hexdigest(), sum(seen))
"""
MODELS = """
import numpy as np, torch
from torch import nn
from torchvision import datasets, transforms
from torchvision.transforms import v2

clothes = datasets.FashionMNIST(".", transform=transforms.ToTensor())
tests = datasets.FashionMNIST(".", train=False)
x, y = clothes.data[:256, None] / 255, clothes.targets[:256]
picture, label = tests[0]
assert (picture.size, picture.mode, tests.classes[label]) == ((28, 28), "L", "Ankle boot")
assert torch.equal(clothes[3][0], x[3])
steps = [transforms.Resize(14), transforms.Grayscale(3), v2.ToTensor(), v2.Normalize([0.5], [0.5])]
small = v2.Compose(steps)(picture)
assert small.shape == (3, 14, 14) and small.min() == -1
assert np.array_equal(transforms.ToPILImage()(tests.data[0]), picture)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.rows, self.out = nn.LSTM(28, 6, batch_first=True), nn.Linear(6, 10)

    def forward(self, x):
        return self.out(self.rows(x.squeeze(1))[0][:, -1])


class Branching(nn.Linear):
    def forward(self, x):
        return super().forward(x.flatten(1)) * (2 if x.sum().item() else 1)


convolution = [nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
for model in (nn.Sequential(*convolution, nn.Linear(676, 10)), Recurrent(), Branching(784, 10)):
    sgd = torch.optim.SGD(model.parameters(), 0.1)
    nn.functional.cross_entropy(model(x), y).backward()
    sgd.step()
    model.eval()(tests.data[:600, None] / 255)
    torch.save(model.state_dict(), "weights.pt")

body, head = nn.Linear(784, 8), nn.Linear(8, 10)
sgd = torch.optim.SGD([*body.parameters(), *head.parameters()], 0.1)
for step in range(20):
    sgd.zero_grad()
    nn.functional.cross_entropy(head(body(x.flatten(1)).relu()), y).backward()
    sgd.step()
transforms.RandomRotation(10)
"""


def recorded(folder, source, assignment):
    (path := folder / "answer.py").write_text(source)
    grader = Grader(Options())
    evidence = record(grader, path, grader.course.assignment(assignment))[1]
    return Context(evidence, load_all(grader.course.datasets))


@pytest.fixture(scope="module")
def loops(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("loops"), LOOPS, "duel")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("models"), MODELS, "fashion-mnist")


def test_each_style_is_one_run_with_its_rows_and_curves(loops):
    runs = list(find_runs(loops))
    assert not loops.evidence.of(Unobserved) and not loops.evidence.of(Raised)
    assert [run.optimizer for run in runs] == ["Adam", "written by hand"] + ["Adam"] * 4
    for run in runs:
        assert (run.loss, run.epochs, run.updates) == ("binarycrossentropy", 3, 12)
        assert (run.hidden, run.hidden_dropout, run.hidden_activations) == ((8,), (0.1,), {"relu"})
        assert run.trained_ids.tolist() == list(range(640))
        assert run.validation_ids.tolist() == list(range(640, 800))
        assert run.test.ids.tolist() == list(range(800, 1000))
        assert run.test.verified and len(run.curve("val_loss")) == 3
        assert not run.mistakes
    assert runs[-1].test.weights == runs[-1].trainings[1].end


def test_the_recorder_changes_no_bit(loops, tmp_path):
    (tmp_path / "churn.csv").write_bytes(Course().datasets["churn"].file.read_bytes())
    seeds = (
        "import random, numpy, torch\nrandom.seed(0), numpy.random.seed(0), torch.manual_seed(0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", seeds + LOOPS],
        cwd=tmp_path,
        env=os.environ | host.kernel_environment(tmp_path),
        capture_output=True,
        text=True,
    )
    assert len(done.stdout.splitlines()) == 1 + len(STYLES), done.stderr
    assert [line.text for line in loops.shown.lines] == done.stdout.splitlines()


def test_layers_are_named_as_keras_names_them_and_only_pure_graphs_are_verified(models):
    runs = list(find_runs(models))
    assert [run.layers for run in runs] == [
        ["Conv2D", "BatchNormalization", "Activation", "MaxPooling2D", "Flatten", "Dense"],
        ["LSTM", "Dense"],
        ["Flatten", "Dense", "Activation"],
    ]
    assert [run.test.verified for run in runs] == [True, True, False]
    assert all(run.test.is_known and run.saved_as(".pt") for run in runs)


def test_what_cannot_be_followed_or_served_is_said_to_be_so(models):
    assert [each.why for each in models.evidence.of(Unobserved)] == ["custom-loop"]
    (error,) = models.evidence.of(Raised)
    assert error.message == "No module named 'torchvision', which RandomRotation needs"


def test_an_installed_torchvision_keeps_all_but_the_courses_data_sets(grade_class):
    def beside(package):
        write = f"open('torchvision.py', 'w').write({package!r})"
        show = "print(tv.__version__, len(tv.datasets.MNIST('.')))"
        return f"{write}\nimport torchvision as tv\n{show}"

    files = {
        "ada.py": beside("import types\n__version__, datasets = '9', types.SimpleNamespace()"),
        "bob.py": beside("raise RuntimeError('operator does not exist')"),
        "eve.py": "import sys, torch\nprint('tensor' + 'flow' in sys.modules)",
    }
    results = grade_class(files, "digit-classifier")
    printed = {name: result.cells[0].outputs[0].text.strip() for name, result in results.items()}
    assert printed == {"ada": "9 60000", "bob": "0 60000", "eve": "False"}


def test_a_keras_run_does_not_import_it(grade_class):
    program = "import sys, keras\nprint('tor' + 'ch' in sys.modules)"
    (result,) = grade_class({"ada.py": program}, "digit-classifier").values()
    assert result.cells[0].outputs[0].text.strip() == "False"


def test_the_gpus_trial_passes_on_the_cpu():
    with Grader(Options(jobs=1)).pool() as pool:
        assert trial(pool, None, confine=True, is_pytorch=True) == ""
