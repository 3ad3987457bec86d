import csv
import io
from zipfile import ZipFile

import pytest

from lessongrader.errors import UsageError
from lessongrader.export import summary
from lessongrader.export.bundle import export

# A cell of {} is empty in the instructor's file, and filled in the export.
CANVAS = [
    ["Student", "ID", "SIS Login ID", "Section", "Quiz (11)", "Duel (12)", "Current Score"],
    ["    Points Possible", "", "", "", "5.00", "20.00", "(read only)"],
    ['Élève, "Un"', "101", "u1", "A;=1", "4.50", "{}", "90.00"],
    ["=1+1", "102", "u2", "A", "", "{}", ""],
]
MOODLE = [
    ["Identifier", "Full name", "Status", "Grade", "Maximum Grade", "Last modified (grade)"],
    ["Participant 101", "Élève Un", "Submitted,\non time", "{}", "20.00", "-"],
    ["Participant 102", "=1+1", "Submitted", "{}", "20.00", "-"],
]
GERMAN = [
    ["ID", "Vollständiger Name", "Gruppe", "Status", "Bewertung", "Bestwertung", "Geändert"],
    ["Teilnehmer/in101", "Élève Un", "1", "Abgegeben", "{}", "20.00", "-"],
    ["Teilnehmer/in102", "=1+1", "1", "Abgegeben", "{}", "20.00", "-"],
]
SAVED = {
    "clean": {},
    "byte-order mark": {"encoding": "utf-8-sig"},
    "semicolons": {"delimiter": ";"},
    "decimal commas": {"decimal": ","},
    "European Excel": {"delimiter": ";", "decimal": ",", "encoding": "cp1252", "end": "\r\n"},
    "Unicode text": {"delimiter": "\t", "encoding": "utf-16", "end": "\r\n"},
    "empty rows": {"empty_rows": True},
}


def saved(
    table, grades=(), encoding="utf-8", delimiter=",", decimal=".", end="\n", empty_rows=False
):
    grades, text = iter(grades), io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    for row in table:
        writer.writerows([[], [""] * len(row)] if empty_rows else [])
        cells = (next(grades, "") if cell == "{}" else cell for cell in row)
        writer.writerow(cell.replace(".", decimal) for cell in cells)
    return text.getvalue().encode(encoding)


@pytest.fixture
def fill(stored, tmp_path):
    def run(content, **options):
        path = tmp_path / "gradebook.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        exported = export(stored.out, path, **options)
        return exported.grades.read_bytes(), "\n".join(summary.lines(exported))

    return run


def enrol(stored, site):
    for id, points in (("101", 1.5), ("102", 0)):
        stored.add(f"s{id}", site, id)
        stored.mark(f"s{id}", points)


@pytest.mark.parametrize("form", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("site", "table"), [("canvas", CANVAS), ("moodle", MOODLE), ("moodle", GERMAN)]
)
def test_only_the_grades_change_however_the_file_was_saved(stored, fill, site, table, form):
    enrol(stored, site)
    assert fill(saved(table, **form))[0] == saved(table, ["13.75", "10.00"], **form)


def test_whoever_has_no_final_grade_is_named_and_left_alone(stored, fill):
    for number, id in enumerate(["final", "pending", "excused", "stranger"], 1):
        stored.add(id, "canvas", str(number))
    stored.add("undecided", "canvas", "5", second="undecided")
    stored.add("pdf", "canvas", "6", status="ungradable", score=None, exercises=(), checks=())
    for id in ("final", "excused", "stranger", "undecided"):
        stored.mark(id, 2)
    book = "Student,ID,Section,Duel (1)\nPoints Possible,,,4\n"
    book += 'F,1.0,"A",{}\nP,2,A,1\nE,3,A,ex\nstranger,44,A,\nU,5,A,\nPDF,6,A\n'
    content, told = fill(book.format("2"))
    assert content.decode() == book.format("3.00")
    for words in (
        "no grade is given (2):\n- pending\n- undecided",
        "no grade is given (1):\n- pdf",
        "no single row of the gradebook (1):\n- stranger",
        "no hand-in (1):\n- stranger",
        "left so (1):\n- excused",
        "replaced (1):\n- final",
        'Filled 1 grade into "Duel (1)", out of 4.',
    ):
        assert words in told


def test_plain_hand_ins_match_an_exact_login_and_nothing_less(stored, fill):
    for id, name in {"U1": "U1", "u2": "u2", "u2-2": "u2", "3": "3", "u4": "u4"}.items():
        stored.add(id, site_id=name)
        stored.mark(id, 2)
    book = "Student,ID,SIS Login ID,Section,Other (1)\nA,1,u1{}\nB,2,u2\nC,3,u3\nD,4,u4\nE,5,u4\n"
    content, told = fill(book.format(""), out_of=8)
    assert content.decode() == book.format(",,6.00")
    assert "(4):\n- 3\n- u2\n- u2-2\n- u4" in told


def test_a_moodle_groups_work_goes_to_its_members_not_to_whoever_has_its_number(stored, fill):
    stored.add("team", "moodle", "3", name="Team A")
    stored.mark("team", 2)
    book = "Identifier,Full name,Status,Group,Grade,Maximum Grade\n"
    book += "Participant 1,A,-,Team: A,{0},8\nParticipant 2,B,-,Team: A,{0},8\n"
    book += "Participant 3,C,-,Team: B,,8\n"
    assert fill(book.format(""))[0].decode() == book.format("6.00")
    with ZipFile(stored.out / "export/feedback.zip") as archive:
        assert [name.split("_")[1] for name in archive.namelist()] == ["1", "2"]


def test_a_column_is_chosen_by_its_title_or_number(stored, fill):
    enrol(stored, "canvas")
    for column in ("quiz", "11", "Quiz (11)"):
        assert b",3.44,," in fill(saved(CANVAS), column=column)[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "neither a Canvas"),
        (b"student,status,score,max_score\nann_101,graded,4,6\n", "neither a Canvas"),
        (b"PK\x03\x04\x14\x00\xff\xfe", "neither a Canvas"),
        (saved(MOODLE), "same course and assignment"),
        (saved(CANVAS).replace(b"Duel", b"Lab"), r"--column .*Quiz \(11\), Lab \(12\)"),
        (b"Student,ID,Section,Quiz (1)\nA,101,A,3\n", "--column"),
        (saved(CANVAS).replace(b"20.00", b"1.000"), "'1.000'. Say with --out-of"),
        (saved([CANVAS[0], *CANVAS[2:]]), "no maximum"),
        (saved(CANVAS).replace(b"=1+1", b'"open'), "line 4: a quote"),
        (saved(CANVAS).replace(b"4.50", b"4,50"), "line 3: there are more cells"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(stored, fill, content, cause):
    enrol(stored, "canvas")
    with pytest.raises(UsageError, match=cause):
        fill(content)
    assert not (stored.out / "export").exists()


def test_a_folder_that_batch_did_not_write_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no graded class"):
        export(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
