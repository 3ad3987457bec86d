import os
import stat
import time
import zipfile

import pytest

from lessongrader.errors import UngradableError
from lessongrader.intake import quotas
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import read, read_hand_in


def test_links_and_pipes_are_not_followed(build):
    outside = build.file("outside/b.py", "b = 1")
    folder = build.folder({"a.py": "a = 1"})
    (folder / "b.py").symlink_to(outside)
    (folder / "linked").symlink_to(outside.parent)
    os.mkfifo(folder / "pipe.py")
    work = read(folder)
    assert (len(work.steps), work.side_files) == (1, {})
    assert "b.py, linked, pipe.py" in work.notes[0]
    for name in ("b.py", "linked", "pipe.py"):
        with pytest.raises(UngradableError, match="never followed"):
            read(folder / name)


def test_a_file_swapped_for_a_link_is_not_followed(build):
    path = build.file("a.py", "a = 1")
    hand_in = HandIn.of(path)
    path.unlink()
    path.symlink_to(build.file("b.py", "b = 1"))
    with pytest.raises(UngradableError):
        read_hand_in(hand_in)


def test_a_link_in_a_zip_is_left_out(build):
    link = zipfile.ZipInfo("t.csv")
    link.external_attr = stat.S_IFLNK << 16
    assert read(build.zip({"a.py": "a = 1", link: "../t.csv"})).side_files == {}


def test_side_files_can_all_be_written(build):
    work = read(build.zip({"a.py": "a = 1", "d": "1", "d/e": "2", "w\\x\n.csv": "3"}))
    assert set(work.side_files) == {"d/e", "w/x\ufffd.csv"}
    assert work.notes == ("Left out, since another file has its name: d.",)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "outside") for name in ("../t", "/t", "a/../../t", "..\\t", "C:\\t")),
        ("a/" * 100 + "t", "levels"),
        ("t" * 300, "bytes in one name"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_paths_are_refused(build, name, cause):
    with pytest.raises(UngradableError, match=cause):
        read(build.zip({"a.py": "a = 1", name: "x"}))


@pytest.mark.parametrize("limit", ["HAND_IN_BYTES", "FILES", "ZIP_ENTRIES"])
def test_nested_zips_share_the_limits(build, monkeypatch, limit):
    monkeypatch.setattr(quotas, limit, 15_000 if limit == "HAND_IN_BYTES" else 15)
    inner = {f"{number}.py": "#" * 1000 for number in range(10)}
    read(build.zip({"a.zip": inner}))
    with pytest.raises(UngradableError, match="the limit is"):
        read(build.zip({"a.zip": inner, "b.zip": inner}))


def test_an_oversize_file_is_refused_unread(build):
    folder = build.folder({"a.py": "a = 1", "model.keras": ""})
    os.truncate(folder / "model.keras", 2**36)
    with pytest.raises(UngradableError, match="512 MB"):
        read(folder)


def test_deep_zips_are_refused(build):
    files = {"a.py": "a = 1"}
    for _ in range(quotas.ZIP_DEPTH):
        files = {"a.zip": files}
    with pytest.raises(UngradableError, match="zips inside zips"):
        read(build.zip(files))


def test_unbounded_compression_and_passwords_are_refused(build):
    with pytest.raises(UngradableError, match="unusual method"):
        read(build.file("a.zip", build.data({"a.py": "a = 1"}, zipfile.ZIP_BZIP2)))
    locked = bytearray(build.data({"a.py": "a = 1"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(UngradableError, match="password"):
        read(build.file("a.zip", bytes(locked)))


@pytest.mark.parametrize(
    ("name", "unit", "count", "cause"),
    [
        ("a.ipynb", "[", 10**6, "nested too deeply"),
        ("a.py", "(", 10**6, "nested brackets"),
        ("a.py", "a\n", 10**6, "too many lines"),
        ("a.py", "a\n", quotas.STEPS + 1, "too many statements"),
        ("a.py", "#", quotas.CODE_BYTES + 1, "too large"),
    ],
)
def test_excess_is_refused(build, name, unit, count, cause):
    with pytest.raises(UngradableError, match=cause):
        read(build.file(name, unit * count))


@pytest.mark.parametrize("unit", ["-", "'\\", '"""\\', " ", "import ", ";", "%run -a ", "\\\n"])
def test_awkward_code_takes_linear_time(build, unit):
    started = time.process_time()
    work = read(build.file("a.py", "a" + unit * 60_000))
    assert all(step.code for step in work.steps)
    assert time.process_time() - started < 3


def test_large_honest_work_is_read(build):
    cell = f'{{"cell_type": "code", "source": "a = 1", "outputs": ["{"A" * 20 * quotas.MB}"]}}'
    folder = build.folder({"a.ipynb": f'{{"cells": [{cell}]}}', "mnist.csv": ""})
    os.truncate(folder / "mnist.csv", 110 * quotas.MB)
    assert len(read(folder).side_files["mnist.csv"]) == 110 * quotas.MB
