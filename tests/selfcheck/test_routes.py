"""One notebook, checked in each way that a student can, against the instructor's `grade`."""

import pkgutil
import subprocess
import sys
from types import SimpleNamespace

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

import lessongrader
from lessongrader.course.catalog import Course
from lessongrader.pipeline import folder, host


def verdicts(result):
    checks = [(c.id, c.outcome, c.points, c.message, c.unverified) for c in result.checks]
    return result.score, checks, [mistake.id for mistake in result.mistakes]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The duel's reference with two faults, between the two lines that ask for feedback."""
    top = tmp_path_factory.mktemp("work")
    source = Course().exercises["duel"].reference.read_text()
    source = source.replace("scaler.transform(x_test)", "scaler.fit_transform(x_test)")
    source = source.replace("print(table.round(3).to_string())", "table.tail(2)")
    source = source.replace("keras.utils.set_random_seed(SEED)", "")
    source = source.replace("MAX_EPOCHS = 200", "MAX_EPOCHS = 8")  # inline, Keras's own loop runs
    notebook = jupytext.reads(source, "py:percent")
    notebook.cells.insert(0, new_code_cell('import lessongrader; lessongrader.record("duel")'))
    notebook.cells.append(new_code_cell('lessongrader.feedback("inline")'))
    nbformat.write(notebook, top / "mine.ipynb")
    options = lessongrader.Options(cache=False)
    graded = lessongrader.grade(top / "mine.ipynb", "duel", top / "graded", options)
    return SimpleNamespace(folder=top, notebook=notebook, graded=graded)


def test_a_notebook_with_the_two_lines_grades_normally(work):
    lost = {c.id: c.outcome for c in work.graded.checks if c.points < c.max_points}
    lost.pop("duel/f1", None)  # so few epochs may or may not reach the band
    assert lost == {"duel/scaled": "failed", "duel/f1-reported": "partial"}
    assert work.graded.errors == ()
    assert work.graded.cells[0].outputs == work.graded.cells[-1].outputs == ()


@pytest.mark.slow
def test_an_ordinary_kernel_gives_the_same_verdicts(work, without_landlock):
    check = [sys.executable, "-m", "lessongrader", "check", "mine.ipynb", "--no-cache"]
    printed = subprocess.check_output([*without_landlock, *check], cwd=work.folder, text=True)
    assert verdicts(folder.read_result(work.folder / "feedback")) == verdicts(work.graded)
    assert "Fix first" in printed


@pytest.fixture(scope="module")
def live(work, tmp_path_factory):
    """The notebook in a real kernel, in an empty folder, and then as a student goes on with it."""
    top = tmp_path_factory.mktemp("live")
    client = NotebookClient(
        nbformat.from_dict(work.notebook), resources={"metadata": {"path": top}}
    )
    with client.setup_kernel(env=host.worker_environment()):
        for index, cell in enumerate(client.nb.cells):
            client.execute_cell(cell, index)

        def run(code, cell_id):
            """As JupyterLab does, which names the cell."""
            content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
            message = client.kc.session.msg(
                "execute_request", content, metadata={"cellId": cell_id}
            )
            client.kc.shell_channel.send(message)
            client.wait_for_reply(message["header"]["msg_id"])

        run("keras.Model.fit = None; lessongrader.feedback('again')", "ask")
        run("print(tabel)", "show")
        run("lessongrader.feedback('misspelt')", "ask")
        run("print(table)", "show")
        run("lessongrader.feedback('mended')", "ask")
    return SimpleNamespace(folder=top, shown=client.nb.cells[-1].outputs)


def test_inline_feedback_gives_the_same_verdicts_with_no_second_run(work, live):
    for asked in ("inline", "again"):  # the first quotes the F1 that the student has not shown
        assert verdicts(folder.read_result(live.folder / asked)) == verdicts(work.graded)
    assert not list(live.folder.glob("*.ipynb"))


def test_a_cell_that_is_run_again_counts_as_it_was_run_last(work, live):
    (error,) = folder.read_result(live.folder / "misspelt").errors
    assert "tabel" in error.message
    mended = folder.read_result(live.folder / "mended")
    assert (mended.errors, mended.score) == ((), work.graded.score + 1)


def test_the_report_is_shown_under_the_cell_and_its_links_stay_inside(work, live, open_page):
    (shown,) = live.shown
    assert "Fix first" in shown.data["text/plain"]
    (live.folder / "cell.html").write_text(f'<meta charset="utf-8">{shown.data["text/html"]}')
    report = open_page(live.folder / "cell.html").frame_locator("iframe")
    report.get_by_text("See the check").click()
    assert report.locator("details:target").count() == 1
    assert report.locator("#score").inner_text() == f"{work.graded.score:g} / 10"


@pytest.mark.slow
def test_an_ordinary_kernel_outlives_an_endless_cell_and_a_crash(packed, tmp_path):
    source = "while True:\n    pass\nprint(42)\nimport os\nos._exit(3)\n"
    (tmp_path / "answer.py").write_text(source)
    options = lessongrader.Options(
        time_limit=5, cache=False, confine=False, portable=True, course=packed.course
    )
    result = lessongrader.grade(tmp_path / "answer.py", "halve", tmp_path / "out", options)
    assert result.score == 1
    assert [(error.kind, error.line) for error in result.errors] == [("limit", 1), ("crash", 5)]


def test_no_module_takes_the_place_of_a_public_name():
    modules = {module.name for module in pkgutil.iter_modules(lessongrader.__path__)}
    assert not modules & set(lessongrader.__all__)


def test_recording_a_numpy_exercise_does_not_start_tensorflow(tmp_path, reference):
    cells = [
        "import lessongrader; lessongrader.record('neuron')",
        reference("neuron"),
        "lessongrader.feedback('out')",
        "import sys; assert 'tensorflow' not in sys.modules",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(new_code_cell, cells)))
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute(env=host.worker_environment())
    assert folder.read_result(tmp_path / "out").score == 6
