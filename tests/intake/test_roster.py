import os
import re
import subprocess
import sys
import time
from datetime import datetime

import pytest

from lessongrader.errors import UngradableError, UsageError
from lessongrader.intake import quotas
from lessongrader.intake.loading import read_hand_in
from lessongrader.intake.roster import HandIn, find

CODE = "a = 1"


def by_id(path):
    return {hand_in.id: hand_in for hand_in in find(path)}


def refusal(hand_in):
    with pytest.raises(UngradableError) as caught:
        read_hand_in(hand_in)
    return str(caught.value)


def test_plain_class_drops_nobody(pack):
    names = ["=1+1.py", "s1.py", "S1.PY", "s1-2.py", "s.2/a.py", "a:b.py", "nul.py", "学生.py"]
    files = dict.fromkeys([*names, ".DS_Store", "__MACOSX/._s1.py"], CODE)
    found = by_id(pack(files | {"s3.zip": {"a.py": CODE}, "s4/.DS_Store": "", "s5.pdf": "%PDF"}))
    assert "empty" in refusal(found.pop("s4"))
    assert "PDF" in refusal(found.pop("s5"))
    assert set(found) == {"=1+1", "S1", "s1-2", "s1-3", "s.2", "a_b", "_nul", "学生", "s3"}
    assert (found["=1+1"].site, [e.size for e in found["=1+1"].entries]) == ("plain", [len(CODE)])
    for hand_in in found.values():
        work = read_hand_in(HandIn.model_validate_json(hand_in.model_dump_json()))
        assert (work.steps[0].source, work.side_files) == (CODE, {})


def test_a_name_that_is_not_text(build):
    [hand_in] = find(build.folder({os.fsdecode(b"s\xe9.py"): CODE}))
    assert read_hand_in(HandIn.model_validate_json(hand_in.model_dump_json())).steps


def test_utf8_names_without_the_flag(build):
    data = build.data({"XXXXXX.py": CODE}).replace(b"XXXXXX", "学生".encode())
    assert list(by_id(build.file("class.zip", data))) == ["学生"]


def test_a_folder_around_the_class_is_not_a_student(build, pack):
    assert list(by_id(build.zip({"class/s1.py": CODE, "class/s2.py": CODE}))) == ["s1", "s2"]
    assert list(by_id(pack({"download/s_1_2_a.py": CODE}))) == ["s_1"]


def test_a_class_of_one(pack):
    assert list(by_id(pack({"s1/a.py": CODE}))) == ["s1"]


def test_canvas(pack, build):
    files = {
        "student_a-b_LATE_11_501_lab_2_3_x-1.ipynb": build.notebook("import net"),
        "student_a-b_LATE_11_502_net-1.py": CODE,
        "学生_12_503_a.zip": {"a.py": CODE},
        "学生_13_504_a.py": CODE,
        "LATE_anon_x7Yz9_505_a.py": CODE,
        "student_14_text.html": "<p>",
        "student_15_506_text.html": "<p>",
        "emailed.py": CODE,
    }
    found = {hand_in.site_id: hand_in for hand_in in find(pack(files))}
    assert set(found) == {"11", "12", "13", "x7Yz9", "14", "15", "emailed"}
    first = found["11"]
    assert (first.site, first.name, first.late) == ("canvas", "student_a-b", True)
    assert first.feedback_prefix == "student_a-b_LATE_11_502_"
    work = read_hand_in(first)
    assert (work.name, set(work.side_files)) == ("lab_2_3_x-1.ipynb", {"net.py"})
    assert (found["12"].id, found["12"].late, found["x7Yz9"].late) == ("学生_12", False, True)
    assert read_hand_in(found["12"]).name == "a.py"
    assert all("text entry" in refusal(found[user]) for user in ("14", "15"))


@pytest.mark.parametrize(
    "names",
    [
        ["team_1_5001_90001_a.py"],
        ["team_1_5001_text.html"],
        ["team_1_2_LATE_5001_90001_a.py"],
        ["team_1_5001_90001_a.py", "team_2_5002_90007_a.py", "team_2_5002_90008_b.py"],
        ["lab_2026_101_5001_90001_a.py", "lab_2026_102_5002_90007_a.py"],
        ["team_404_5001_90001_1_a.py", "otters_5002_90007_a.py"],
        ["one_5001_90001_20261234_a.py", "two_5002_90007_a.py"],
        ["one_5001_90001_20261234_a.py", "two_5002_90007_20265678_a.py"],
        ["one_5001_90001_lab_2_3_a.py"],
    ],
)
def test_numbers_in_a_canvas_groups_name_or_a_files_are_not_ids(build, names):
    found = find(build.zip(dict.fromkeys(names, CODE)))
    users = {re.search(r"_(500\d)_", name)[1] for name in names}
    assert sorted(each.site_id for each in found) == sorted(users)
    assert all(re.search(r"_500\d_(9000\d_)?$", each.feedback_prefix) for each in found)


def test_names_that_only_look_like_canvas(pack):
    found = find(pack({"lab_2024_05_a.py": CODE, "lab_2024_05_b.py": CODE}))
    assert [hand_in.site for hand_in in found] == ["plain", "plain"]


def test_moodle(pack):
    files = {
        "Student A_21_assignsubmission_file/hw/a.py": CODE,
        "Student A_21_assignsubmission_onlinetext/onlinetext.html": "<p>",
        "Student A_22_assignsubmission_file_/a.py": CODE,
        "Студент_23_assignsubmission_file_a_b.py": CODE,
        "Participant_24_assignsubmission_onlinetext_onlinetext.html": "<p>",
    }
    found = {hand_in.site_id: hand_in for hand_in in find(pack(files))}
    assert "text entry" in refusal(found.pop("24"))
    assert [(h.name, h.feedback_prefix, read_hand_in(h).name) for h in found.values()] == [
        ("Student A", "Student A_21_assignsubmission_file/", "a.py"),
        ("Student A", "Student A_22_assignsubmission_file_/", "a.py"),
        ("Студент", "Студент_23_assignsubmission_file_", "a_b.py"),
    ]
    assert "not read" in found["21"].notes[0]


def test_blackboard(pack):
    first, second = "attempt_2026-01-02-10-00-00", "attempt_2026-01-03-09-00-00"
    receipt = (
        "Name: Student A (s_1)\r\nFiles:\r\n\tOriginal filename: é.py\r\n"
        f"\tFilename: Lab_1_s_1_{second}_c3a9.py\r\n"
    )
    files = {
        f"Lab_1_s_1_{first}_a.py": "a = 0",
        f"Lab_1_s_1_{second}_c3a9.py": CODE,
        f"Lab_1_s_1_{second}.txt": receipt,
        f"Lab_1_t_2_{first}_a.py": CODE,
        f"Lab_1_t_2_{second}.txt": "",
        f"Lab_1_u3_{first}.txt": "Name: Student C (u3)\n",
    }
    found = by_id(pack(files))
    assert list(found) == ["s_1", "t_2", "u3"]
    assert (found["s_1"].name, found["s_1"].feedback_prefix) == (
        "Student A",
        f"Lab_1_s_1_{second}_",
    )
    work = read_hand_in(found["s_1"])
    assert (work.name, work.steps[0].source, work.side_files) == ("é.py", CODE, {})
    assert "2026-01-03" in work.notes[0]
    assert "2026-01-02" in read_hand_in(found["t_2"]).notes[0]
    assert "receipt" in refusal(found["u3"])
    assert [found[id].handed_in.day for id in ("s_1", "t_2")] == [3, 2]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(pack, joint):
    files = {
        f"11-900 - Student A - B - Sep 30, 2026 905 AM{joint}a.py": "a = 0",
        f"11-900 - Student A - B - Oct 5, 2026 1159 PM{joint}a - final.py": CODE,
        f"11-900 - Student A - B - Oct 5, 2026 1159 PM{joint}data.csv": "1",
        f"11-900 - Student A - B - Oct 6, 2026 1201 AM{joint}report.pdf": "%PDF",
        f"12-900 - Student A - B - 5 oktober 2026 0905{joint}a.py": CODE,
        f"13-900 - 学生 - Xyz 5, 2026 100 PM{joint}a.py": CODE,
        f"13-900 - 学生 - Xyz 6, 2026 100 PM{joint}a.py": CODE,
        "index.html": "<p>",
    }
    first, second, third = find(pack(files))
    assert (first.id, first.site_id, second.site_id) == ("Student A - B_11", "11", "12")
    assert first.handed_in == datetime(2026, 10, 5, 23, 59)
    assert second.handed_in == datetime(2026, 10, 5, 9, 5)
    assert first.feedback_prefix == f"11-900 - Student A - B - Oct 5, 2026 1159 PM{joint}"
    work = read_hand_in(first)
    assert (work.name, set(work.side_files)) == ("a - final.py", {"data.csv"})
    assert "Of 3 attempts" in work.notes[0]
    assert "latest is not known" in refusal(third)


@pytest.mark.parametrize("form", ["s{}/", "s_{0}_{0}0_", "S_{}_assignsubmission_file/"])
def test_a_bad_member_fails_its_student_alone(build, monkeypatch, form):
    monkeypatch.setattr(quotas, "HAND_IN_BYTES", 1000)
    files = {form.format(1) + "a.py": CODE, form.format(2) + "../../a.py": CODE}
    sound, escaping, oversize = find(build.zip(files | {form.format(3) + "a.py": "#" * 2000}))
    assert read_hand_in(sound).steps
    assert "outside" in refusal(escaping)
    assert "too large" in refusal(oversize)


def test_an_unusable_class_is_a_wrong_call(build, tmp_path):
    for path in (tmp_path / "absent", build.file("a.py", CODE), build.zip({".DS_Store": ""})):
        with pytest.raises(UsageError):
            find(path)


def test_a_thousand_students_are_found_at_once(pack):
    path = pack({f"student_{number}_{number}_a.py": CODE for number in range(1000)})
    started = time.process_time()
    assert len(find(path)) == 1000
    assert time.process_time() - started < 1


def test_the_roster_imports_nothing_heavy():
    code = "import sys, lessongrader.intake.roster; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"nbformat", "IPython", "numpy"} & set(loaded)
