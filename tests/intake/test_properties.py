"""Whatever comes in, a submission or a one-line refusal comes out."""

import ast
import json
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lessongrader.errors import UngradableError, UsageError
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import read_hand_in
from lessongrader.intake.roster import find
from lessongrader.intake.script import read_script
from lessongrader.intake.submission import Submission


def joined(pieces, glue="", size=12):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=size).map(glue.join)


CODE = joined(
    [*"()[]{}'\"\\#!%@:;=a \t\f\r\n\0\ud800é", '"""', "if a", "else", "def ", "import a", "\n  "],
    size=30,
)
STATEMENTS = joined(
    [
        "a = 1; b = '#('",
        "# comment '",
        "",
        "\fa = 1",
        "'''prose\n)'''",
        "a = '''\nimport b\n'''",
        "a = (1\n% 2,\n# (\n'b'\n)",
        "a = 1 + \\\n2",
        "@d\n\n@e(\n)\nasync def f():\n\t'doc'\n# low\n\tpass",
        "for a in b: pass\nelse:\n  pass",
        "try:\n  a\nexcept* E:\n  b",
    ],
    "\n",
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | CODE | st.just("code"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cells", "worksheets", "kernelspec", "language", "source"]), inner
        )
    ),
    max_leaves=6,
)
CELL = st.fixed_dictionaries(
    {"cell_type": st.sampled_from(["code", "markdown", 1]), "source": CODE | JSON},
    optional={"execution_count": JSON},
)
NOTEBOOK = JSON | st.fixed_dictionaries({"cells": st.lists(CELL, max_size=3), "metadata": JSON})
CONTENT = (
    st.binary(max_size=40)
    | NOTEBOOK.map(json.dumps)
    | CODE.map(lambda code: code.encode(errors="surrogatepass"))
)
NAME = joined(
    [
        *("a", "A", "a.py", "b.py", "a-1.py", "a.ipynb", "a.zip", "/", "/", "\\", ".", "..", "\n"),
        *("é", "s_1_2_", "S_1_assignsubmission_file", "L_s_attempt_2026-01-01-00-00-00", "_"),
    ],
    size=4,
)
ZIP = st.recursive(
    st.dictionaries(NAME, CONTENT, max_size=5),
    lambda inner: st.dictionaries(NAME.map("{}.zip".format), inner, max_size=2),
    max_leaves=3,
)
DAMAGE = st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 255)), max_size=3)


@pytest.fixture(params=[60, pytest.param(2500, marks=pytest.mark.slow)])
def seeded(request):
    return settings(
        max_examples=request.param,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def assert_ends_well(hand_in):
    try:
        work = read_hand_in(hand_in)
    except UngradableError as error:
        assert len(str(error).encode().splitlines()) == 1
        return
    assert Submission.model_validate_json(work.model_dump_json()) == work
    for step in work.steps:
        assert step.source in work.cells[step.cell - 1].source
        assert "\0" not in step.code
    for name in work.side_files:
        assert not {"", ".", ".."} & set(name.split("/"))
        assert not any(other.startswith(f"{name}/") for other in work.side_files)


def assert_split_as_python_does(data):
    work = read_script("a.py", data)
    found = [ast.dump(node) for step in work.steps for node in code_nodes(step.source)]
    assert found == [ast.dump(node) for node in code_nodes(data)]
    for step in work.steps:
        tree = ast.parse(step.source)
        assert ast.dump(ast.parse(step.code)) == ast.dump(tree)
        assert all(a.end_lineno == b.lineno for a, b in zip(tree.body, tree.body[1:], strict=False))


def code_nodes(source):
    return [
        node
        for node in ast.parse(source).body
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]


def test_any_file(seeded, build):
    @seeded
    @given(st.sampled_from(["a.py", "a.ipynb", "a.zip"]), CONTENT)
    def check(name, content):
        assert_ends_well(HandIn.of(build.file(name, content)))

    check()


def test_any_zip_as_a_hand_in_and_as_a_class(seeded, build):
    @seeded
    @given(ZIP, DAMAGE)
    def check(files, damage):
        data = bytearray(build.data(files))
        for place, value in damage:
            data[place % len(data)] = value
        path = build.file("a.zip", bytes(data))
        assert_ends_well(HandIn.of(path))
        with suppress(UsageError):
            hand_ins = find(path)
            assert len({hand_in.id.casefold() for hand_in in hand_ins}) == len(hand_ins)
            for hand_in in hand_ins:
                assert hand_in.id.strip(".") and "/" not in hand_in.id
                assert_ends_well(hand_in)

    check()


def test_steps_cover_the_statements(seeded):
    @seeded
    @given(STATEMENTS)
    def check(source):
        assert_split_as_python_does(source.encode())

    check()


@pytest.mark.slow
def test_the_standard_library_splits_as_python_does():
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        assert_split_as_python_does(path.read_bytes())
