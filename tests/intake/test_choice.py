import pytest

from lessongrader.errors import UngradableError, UsageError
from lessongrader.intake.loading import read


def sources(work):
    return [step.source for step in work.steps]


def test_a_single_file_has_no_side_files(build):
    build.file("classmate.py", "b = 1")
    assert read(build.file("a.py", "a = 1")).side_files == {}


def test_a_missing_path_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="no file or folder"):
        read(tmp_path / "absent.py")


def test_litter_is_neither_run_nor_kept(pack):
    litter = [
        ".git/hooks/a.py",
        "hw/.ipynb_checkpoints/a-checkpoint.ipynb",
        "__MACOSX/hw/._a.py",
        "hw/._a.py",
        "hw/.DS_Store",
        "hw/venv/a.py",
        "hw/tf/pyvenv.cfg",
        "hw/tf/bin/activate_this.py",
    ]
    work = read(pack({"hw/a.py": "a = 1", "hw/lib/t.csv": "1"} | dict.fromkeys(litter, "b = 1")))
    assert (work.name, work.side_files, work.notes) == ("a.py", {"lib/t.csv": b"1"}, ())


@pytest.mark.parametrize(
    "use",
    [
        "import os, pkg.net as n",
        "from pkg import (\n  net,\n)",
        "from pkg.net import *",
        "%run pkg/net.py",
    ],
)
def test_a_helper_is_a_side_file(pack, use):
    work = read(
        pack(
            {"z.py": use, "pkg/net.py": "a = 1\nb = 2", "test_z.py": "import z\ndef test_z(): pass"}
        )
    )
    assert sources(work) == [use]
    assert set(work.side_files) == {"pkg/net.py", "test_z.py"}
    assert work.notes[0] == "Ran z.py."


def test_work_named_like_a_test_is_still_run(pack):
    assert read(pack({"mnist_test.py": "import net", "net.py": "a = 1"})).name == "mnist_test.py"


def test_what_is_not_run_is_named(pack, build):
    others = {
        "export.py": "a = 1",
        "starter.ipynb": build.notebook("import os"),
        "old/hw.ipynb": build.notebook("a = 0"),
        "blank.ipynb": build.notebook(),
        "cut.ipynb": '{"cells',
    }
    work = read(pack({"hw.ipynb": build.notebook("import os", "a = 1")} | others))
    assert sources(work) == ["import os", "a = 1"]
    assert all(name in " ".join(work.notes) for name in others)


def test_independent_files_all_run(pack, build):
    files = {
        "ex10/a.ipynb": build.notebook("c = 1 # why"),
        "ex10/c.csv": "c",
        "ex2/a.ipynb": build.notebook("a = 1", "b = 1"),
        "ex2/a.csv": "a",
    }
    work = read(pack(files))
    assert [(s.cell, s.source) for s in work.steps] == [
        (1, "a = 1"),
        (2, "b = 1"),
        (3, "c = 1 # why"),
    ]
    assert "ex2/a.ipynb, ex10/a.ipynb" in work.notes[0]
    assert [passage.cell for passage in work.passages] == [3]
    assert set(work.side_files) == {"a.csv", "c.csv"}
    assert "ex10/a.ipynb" in work.notes[0]


def test_a_program_never_gets_the_wrong_side_file(pack):
    work = read(pack({"1/a.py": "a = 1", "1/t.csv": "1", "2/b.py": "b = 1", "2/t.csv": "2"}))
    assert (sources(work), work.side_files) == (["a = 1"], {"t.csv": b"1"})
    assert "2/b.py" in work.notes[1]


def test_files_above_the_main_file_move_down(pack):
    work = read(pack({"hw/src/a.py": "a = 1", "hw/data/t.csv": "1"}))
    assert set(work.side_files) == {"data/t.csv"}
    assert "data/t.csv" in work.notes[0]


def test_a_helper_is_not_graded_in_place_of_a_broken_notebook(pack, build):
    with pytest.raises(UngradableError, match=r"hw\.ipynb is cut short"):
        read(pack({"hw.ipynb": build.notebook("import net")[:-9], "net.py": "a = 1"}))


def test_zips_inside_zips_are_opened_but_data_stays_zipped(pack, build):
    data = build.data({"t.csv": "1"})
    work = read(pack({"one.zip": {"TWO.ZIP": {"hw/a.py": "a = 1", "hw/data.zip": data}}}))
    assert (work.name, work.side_files) == ("a.py", {"data.zip": data})


def test_zips_with_the_same_names_inside_are_all_kept(pack):
    work = read(pack({"1.zip": {"main.py": "a = 1"}, "2.zip": {"main.py": "b = 1"}}))
    assert sources(work) == ["a = 1", "b = 1"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.zip": {"report.pdf": "%PDF"}}, "A PDF cannot be run"),
        ({"a.rar": "Rar!"}, "Only zip archives"),
        ({"a.docx": "x"}, r"only a\.docx"),
        ({".DS_Store": "x"}, "is empty"),
        ({"a.zip": "PK"}, "damaged"),
    ],
)
def test_nothing_to_run(pack, files, cause):
    with pytest.raises(UngradableError, match=cause):
        read(pack(files))
