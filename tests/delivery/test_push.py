"""The generated workflows, run on fresh clones of what was pushed to a bare repository."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from lessongrader import bundled
from lessongrader.delivery import workflows
from lessongrader.errors import UsageError

WRONG = "def halve(number):\n    return number / 2\n\nprint(halve(eighty_four))\n"
RIGHT = WRONG.replace("eighty_four", "84")
ACTION = "school/halve-bundle@main"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def push(tmp_path):
    """Commits files in `tmp_path/work`, pushes them, and returns a fresh clone."""
    git(tmp_path, "init", "--bare", "--initial-branch=main", "remote.git")
    git(tmp_path, "clone", "remote.git", "work")

    def run(name, files):
        for file, text in files.items():
            (tmp_path / "work" / file).write_text(text)
        git(tmp_path / "work", "add", ".")
        git(tmp_path / "work", "commit", "--message", name)
        git(tmp_path / "work", "push", "origin", "HEAD:main")
        git(tmp_path, "clone", "remote.git", name)
        return tmp_path / name

    return run


def run_workflow(clone, bundle, temp, environment):
    """Runs the shell steps as GitHub does. Its own actions, for cache and upload, are not run."""
    workflow = yaml.safe_load((clone / ".github/workflows/lessongrader.yml").read_text())
    checkout, grading = workflow["jobs"]["grade"]["steps"]
    assert checkout["uses"].startswith("actions/checkout@")
    assert grading == {"uses": ACTION}
    action = yaml.safe_load((bundle / "action.yml").read_text())
    files = {
        name: temp / f"{clone.name}-{name}" for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")
    }
    environment = environment | files | {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": clone}
    environment |= {"GITHUB_ACTION_PATH": bundle, "RUNNER_TEMP": temp, "RUNNER_ARCH": "X64"}

    def expanded(text):
        return re.sub(r"\${{ inputs\.(\S+) }}", lambda m: action["inputs"][m[1]]["default"], text)

    for step in (step for step in action["runs"]["steps"] if "run" in step):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            cwd=clone,
            env=environment | {k: expanded(v) for k, v in step.get("env", {}).items()},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            break
    outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
    assert outputs.keys() >= action["outputs"].keys(), done.stderr
    return done, outputs, files["GITHUB_STEP_SUMMARY"].read_text()


def test_a_failing_commit_and_then_a_passing_one(
    packed, push, preinstall, service_environment, tmp_path
):
    temp = tmp_path / "runner"
    preinstall(packed.student, temp / "lessongrader")
    workflows.github(ACTION, tmp_path / "work")
    # Neither settings nor a grader in the student's repository may count.
    decoys = {
        "bundle.json": '{"assignment": "halve", "min_score": "0"}',
        "pytest.ini": "[pytest]\naddopts = -k even\n",
    }

    first = push("first", {"answer.py": WRONG, **decoys})
    done, outputs, summary = run_workflow(first, packed.student, temp, service_environment)
    assert done.returncode == 1
    assert (outputs["score"], outputs["max-score"], outputs["passed"]) == ("1.5", "2.5", "false")
    assert re.search(r"^::warning .*file=answer.py,line=4::.*eighty_four", done.stdout, re.M)
    assert "Halving: 1.5 / 2.5" in summary
    assert "Hidden checks worth 3 more" in summary
    assert len(ElementTree.parse(temp / "feedback/junit.xml").findall(".//failure")) == 1

    second = push("second", {"answer.py": RIGHT})
    done, outputs, summary = run_workflow(second, packed.student, temp, service_environment)
    assert (done.returncode, outputs["score"], outputs["passed"]) == (0, "2.5", "true")
    assert "::" not in done.stdout
    assert "Every automatic check passed" in (temp / "feedback/report.html").read_text()


def test_the_workflows_pass_actionlint(packed, tmp_path):
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("actionlint is not on PATH; conda-forge has it.")
    git(tmp_path, "init")
    written = workflows.github(ACTION, tmp_path)
    # Used as a local action, the action's own file is read too.
    shutil.copytree(packed.student, tmp_path / "bundle")
    local = written.with_name("local.yml")
    local.write_text(written.read_text().replace(ACTION, "./bundle"))
    own = list(bundled.ROOT.glob(".github/workflows/*.yml"))
    assert own
    done = subprocess.run([actionlint, written, local, *own], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


@pytest.mark.parametrize("write", [workflows.github, workflows.gitlab, workflows.classroom50])
def test_a_bundle_in_the_wrong_form_is_refused(write, tmp_path):
    with pytest.raises(UsageError, match="--bundle takes"):
        write("a\nb: c", tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_existing_workflow_is_left_alone(tmp_path):
    (tmp_path / ".gitlab-ci.yml").write_text("mine")
    with pytest.raises(UsageError, match="exists"):
        workflows.gitlab("https://git.example.invalid/bundle.git", tmp_path)
    assert (tmp_path / ".gitlab-ci.yml").read_text() == "mine"


@pytest.mark.slow
def test_the_gitlab_job(packed, push, preinstall, service_environment, tmp_path):
    bundle = shutil.copytree(packed.student, tmp_path / "bundle")
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Bundle"]):
        git(bundle, *arguments)
    workflows.gitlab(bundle.as_uri(), tmp_path / "work")
    clone = push("first", {"answer.py": WRONG})
    job = yaml.safe_load((clone / ".gitlab-ci.yml").read_text())["feedback"]
    preinstall(bundle, tmp_path / "tools" / "runtime")
    script = [f"mktemp() {{ echo '{tmp_path}/tools'; }}", *job["script"]]
    done = subprocess.run(["bash", "-ec", "\n".join(script)], cwd=clone, env=service_environment)
    assert done.returncode == 1
    junit = ElementTree.parse(clone / job["artifacts"]["reports"]["junit"])
    assert junit.find("testsuite").get("name") == "Halving: 1.5 / 2.5"


@pytest.mark.slow
def test_the_classroom50_entry_point(
    packed, push, preinstall, service_environment, runner_variables, tmp_path
):
    entry = workflows.classroom50(str(packed.student), tmp_path / "autograders")
    preinstall(entry.parent, tmp_path / "lessongrader")
    clone = push("first", {"answer.py": WRONG, "result.json": '{"score": 999}'})
    environment = service_environment | runner_variables | {"RUNNER_TEMP": tmp_path}
    subprocess.run([sys.executable, entry], cwd=clone, env=environment, check=True)
    result = json.loads((clone / "result.json").read_text())
    assert (result["score"], result["max-score"], result["owner"]) == (150, 250, "student")
    assert "eighty_four" in (clone / "release-body.md").read_text()
    assert Path(clone, "lessongrader-report.html").exists()
