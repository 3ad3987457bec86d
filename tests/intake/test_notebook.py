import json

import pytest

from lessongrader.errors import UngradableError
from lessongrader.intake.loading import read
from lessongrader.intake.submission import Submission


def test_cells_become_steps_and_prose(build):
    cells = [
        {"cell_type": "markdown", "source": ["It overfits. ![](data:image/png;base64,AAAA)"]},
        {"cell_type": "code", "source": " \n"},
        {
            "cell_type": "code",
            "id": "a",
            "execution_count": 7,
            "source": ["x = '#'\r\n", "# why\n", "# so"],
            "outputs": [{"text": "stored"}],
        },
        {"cell_type": "code", "id": "a", "source": "%%html\n<p color=#fff>", "outputs": 3},
        {"cell_type": "raw", "source": "An answer."},
    ]
    work = read(build.file("HW.IPYNB", "\ufeff" + json.dumps({"cells": cells})))
    assert (work.name, work.kind, work.notes) == ("HW.IPYNB", "notebook", ())
    assert [(step.cell, step.saved_order) for step in work.steps] == [(3, 7), (4, None)]
    assert [(p.cell, p.line, p.kind, p.text) for p in work.passages] == [
        (1, 1, "markdown", "It overfits. ![](pasted-image:1)"),
        (3, 2, "comment", "why\nso"),
        (5, 1, "markdown", "An answer."),
    ]
    assert "stored" not in work.model_dump_json()


def test_format_3(build):
    cells = [
        {"cell_type": "heading", "level": 1, "source": ["Title"]},
        {"cell_type": "code", "input": ["x = 1"], "prompt_number": 2},
    ]
    work = read(build.file("a.ipynb", json.dumps({"worksheets": [{"cells": cells}]})))
    assert [(s.source, s.cell, s.saved_order) for s in work.steps] == [("x = 1", 2, 2)]


@pytest.mark.parametrize(
    "metadata", [None, 3, {"kernelspec": []}, {"kernelspec": {"name": "lab", "language": "?"}}]
)
def test_metadata_does_not_matter(build, metadata):
    assert read(build.file("a.ipynb", build.notebook("x = 1", metadata=metadata))).steps


@pytest.mark.parametrize("name", ["a.ipynb.txt", "a.ipynb.json", "a.py"])
def test_a_renamed_notebook_is_still_one(build, name):
    assert read(build.file(name, build.notebook("x = 1"))).kind == "notebook"


def test_no_code_is_readable(build):
    assert read(build.file("a.ipynb", build.notebook())).steps == ()


def test_surrogates_and_nuls_survive_json(build):
    work = read(build.file("a.ipynb", build.notebook("x = '\ud800\0' # \udfff")))
    assert Submission.model_validate_json(work.model_dump_json()) == work
    assert work.steps[0].code == "x = '\ufffd\ufffd'"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('{"cells": [{"cell_ty', "cut short"),
        ("[1]", "not a notebook"),
        ("import keras", "not JSON"),
        (b"%PDF-1.7\xe2\xe3", "is a PDF"),
        ("<!DOCTYPE html>", "web page"),
        ('{\n<<<<<<< HEAD\n"cells": []}', "merge conflict"),
        (b'{"cells": ["\xe9"]}', "UTF-8"),
        ('{"cells": [{"source": 5}]}', "cell 1"),
        ('{"cells": [], "metadata": {"kernelspec": {"name": "ir"}}}', "in R"),
        ('{"cells": [], "metadata": {"language_info": {"name": "julia"}}}', "in julia"),
    ],
)
def test_refusal_names_the_cause(build, content, cause):
    with pytest.raises(UngradableError, match=rf"^a\.ipynb .*{cause}"):
        read(build.file("a.ipynb", content))
