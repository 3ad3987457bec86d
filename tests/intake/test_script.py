import pytest

from lessongrader.errors import UngradableError
from lessongrader.intake.loading import read
from lessongrader.intake.submission import Step


@pytest.mark.parametrize(
    "steps",
    [
        ["a = 1; b = 2", "@one\n# between\n@two(\n1)\nclass C:\n\n    x = 1", "c = 3"],
        ["if a:\n    b\nelif c:\n    d\nelse:\n    e", "try: a\nexcept E: b\nfinally: c"],
        ["a = [\n1,\n]", "b = '''\ndef f(\n'''", "c = 1 \\\n+ 2", "d = (5\n% 2\n!= 1)"],
        ["match a:\n    case 1: pass", "f'{a}'", "'a'.upper()"],
        ["import os", "!echo it's (", "%matplotlib inline", "pip install x", "a = 1"],
        ["if a:\n    !ls\n    b = 1", "c = 1"],
        ["a = 1", "model = f([\n    g(1),\n    g(2)", "b = h(\n1)", "c = 1"],
        ["a = (", "import os", "b = 1)", "c = 1"],
        ["a = 'open", "b = 1", "def f()\n    return 1", "print 'two'", ")", "c = 1"],
        ["a = 1", "  b = 2\n  c = 3", "d = 1", "else: pass"],
        ["a = 1", '"""never closed', "b = 1"],
    ],
)
def test_each_statement_is_a_step_even_among_broken_ones(build, steps):
    assert [step.source for step in read(build.file("a.py", "\n".join(steps))).steps] == steps


def test_prose_is_kept_apart(build):
    source = '''#!/usr/bin/env python
# ---
# jupyter:
#   jupytext: {}
# ---
"""Answer:
it overfits.
"""
# %% [markdown]
# First
#
# second
# %%
def f():
    """Doc."""
    return "# no"  # inner
# In[3]:
'''
    work = read(build.file("a.PY", source))
    assert [cell.source for cell in work.cells] == [source]
    assert [(step.cell, step.first_line) for step in work.steps] == [(1, 14)]
    assert [(p.line, p.text) for p in work.passages] == [
        (6, "Answer:\nit overfits."),
        (10, "First\n\nsecond"),
        (15, "Doc."),
        (16, "inner"),
    ]


@pytest.mark.parametrize(
    "data", ["\ufeffa = 'é'\r\n".encode(), "# coding: latin-1\na = 'é'".encode("latin-1")]
)
def test_decoded_as_python_does(build, data):
    assert [step.source for step in read(build.file("a.py", data)).steps] == ["a = 'é'"]


@pytest.mark.parametrize("data", [b"a = 1\n\n\nb = '\xe9'", b"# coding: hex", "a".encode("utf-16")])
def test_what_python_cannot_decode_is_refused(build, data):
    with pytest.raises(UngradableError, match="save it as UTF-8"):
        read(build.file("a.py", data))


def test_code_drops_comments_and_keeps_lines():
    step = Step(source="# one\na = '#' % 2  # two\n\nb = (1,  # three\n  2)\n# four", cell=1)
    assert step.code == "\na = '#' % 2\n\nb = (1,\n  2)"


@pytest.mark.parametrize(
    "source",
    ["!echo a #b", "%%writefile a\n#b", "a = %env #b", "a = !ls #b", "pip install a#b", "f( #b"],
)
def test_code_is_the_source_unless_it_is_plain_python(source):
    assert Step(source=source, cell=1).code == source
