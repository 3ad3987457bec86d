import csv
import io
from zipfile import ZipFile

import pytest

from lessongrader.errors import UsageError
from lessongrader.export import summary
from lessongrader.export.uploads import export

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
BRIGHTSPACE = [
    [
        *("OrgDefinedId", "Username", "Last Name", "First Name"),
        "Quiz Points Grade <Numeric MaxPoints:5>",
        "Duel Points Grade <Numeric MaxPoints:20 Weight:4.5 Category:Labs CategoryWeight:10>",
        "End-of-Line Indicator",
    ],
    ["#77", "#u1", "101", "S", "4.50", "{}", "#"],
    ["#78", "#u2", "102", "S", "", "{}", "#"],
]
BLACKBOARD = [
    [
        *("Last Name", "First Name", "Username", "Student ID", "Availability"),
        *("Total [Total Pts: up to 25 Score] |10", "Duel [Total Pts: 20 Score] |12"),
    ],
    ["Élève", "Un", "101", "", "Yes", "4.50", "{}"],
    ["Group 7", "=1+1", "102", "", "Yes", "", "{}"],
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
    ("site", "table"),
    [
        ("canvas", CANVAS),
        ("moodle", MOODLE),
        ("moodle", GERMAN),
        ("brightspace", BRIGHTSPACE),
        ("blackboard", BLACKBOARD),
    ],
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
    assert "must be the student's login" in told


TEAMS = (
    "{header}\nParticipant 1,A,-,{first},{0},8\nParticipant 2,B,-,{first},{0},8\n"
    "Participant 3,C,-,{second},{1},8\n"
)
TEAM_HEADERS = [
    "Identifier,Full name,Status,Group,Grade,Maximum Grade",
    "Identificador,Nombre completo,Estado,Grupo,Calificación,Calificación máxima",
]


def team(stored, name, number, points):
    stored.add(f"{name}_{number}", "moodle", number, name=name)
    stored.mark(f"{name}_{number}", points)


@pytest.mark.parametrize("header", TEAM_HEADERS)
def test_a_moodle_groups_grade_goes_to_its_members_and_its_report_to_its_id(stored, fill, header):
    team(stored, "Team A", "3", 2)
    names = {"header": header, "first": "Team: A", "second": "Team: B"}
    assert fill(TEAMS.format("", "", **names))[0].decode() == TEAMS.format("6.00", "", **names)
    with ZipFile(stored.out / "export/feedback.zip") as archive:
        assert [name.split("_")[1] for name in archive.namelist()] == ["3"]


@pytest.mark.parametrize("header", TEAM_HEADERS)
def test_a_renamed_group_is_not_taken_for_the_participant_with_its_number(stored, fill, header):
    team(stored, "Team A", "3", 2)
    with pytest.raises(UsageError, match="If groups were renamed"):
        fill(TEAMS.format("", "", header=header, first="Otters", second="Team B"))
    team(stored, "Team C", "9", 0)
    names = {"header": header, "first": "Team C", "second": "Team B"}
    content, told = fill(TEAMS.format("", "", **names))
    assert content.decode() == TEAMS.format("4.00", "", **names)
    assert "no single row of the gradebook (1):\n- Team A_3" in told


def test_groups_whose_names_differ_only_in_punctuation_are_not_merged(stored, fill):
    team(stored, "Team 11", "7", 2)
    with pytest.raises(UsageError, match="No hand-in belongs"):
        fill(TEAMS.format("", "", header=TEAM_HEADERS[0], first="Team 1:1", second="Team 11"))


def test_a_canvas_groups_grade_is_filled_once_and_canvas_is_said_to_pass_it_on(stored, fill):
    stored.add("team_1_101", "canvas", "101", name="team_1")
    stored.mark("team_1_101", 2)
    content, told = fill(saved(CANVAS))
    assert content == saved(CANVAS, ["15.00"])
    assert "Canvas gives one member's grade to the whole group" in told


def test_the_instructor_is_told_that_moodle_skips_stale_rows(stored, fill):
    enrol(stored, "moodle")
    assert "Moodle skips a row that changed" in fill(saved(MOODLE))[1]


def test_an_anonymous_canvas_id_is_never_taken_for_a_users(stored, fill):
    stored.add("anon_101", "canvas", "101", name="anon")
    stored.mark("anon_101", 2)
    with pytest.raises(UsageError, match="The download is anonymous"):
        fill(saved(CANVAS))


def test_a_moodle_scale_is_refused_even_with_a_maximum(stored, fill):
    enrol(stored, "moodle")
    book = 'Identifier,Full name,Status,Grade,Scale\nParticipant 101,A,-,,"Fail\nPass"\n'
    with pytest.raises(UsageError, match="graded on a scale"):
        fill(book, out_of=2)


def test_brightspace_is_matched_by_a_name_that_only_one_student_has(stored, fill):
    for number, name in enumerate(["Ann Le\u0301e", "Bo Li", "u4 Cy Wu", "Di Oz", "Di Oz"]):
        stored.add(f"s{number}", "brightspace", str(number), name=name)
        stored.mark(f"s{number}", 2)
    book = "Username,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:8>,"
    book += "End-of-Line Indicator\n#u1,Lée,Ann,{0},#\n#u2,Li,Bo,,#\n#u3,Li,Bo,,#\n"
    book += "#u4,Wu,Cy,{0},#\n#u5,Wu,Cy,,#\n#u6,Oz,Di,,#\n"
    content, told = fill(book.format(""))
    assert content.decode() == book.format("6.00")
    assert "(3):\n- s1\n- s3\n- s4" in told
    with pytest.raises(UsageError, match="with the first and last names"):
        fill("Username,Lab Points Grade,End-of-Line Indicator\n#u1,,#\n", out_of=8)


def test_blackboard_keeps_its_quotes_and_its_exemptions(stored, fill):
    enrol(stored, "blackboard")
    book = '"Last Name","First Name","Username","Lab [Total Pts: 8 {}] |5"\n'
    book += '"A","A","101","{}"\n"B","B","102","Exempt"\n'
    content, told = fill(book.format("Score", "Needs Grading"))
    assert content.decode() == book.format("Score", "5.50")
    assert "replaced" not in told
    with pytest.raises(UsageError, match="primary display"):
        fill(book.format("Percentage", ""))


def test_a_column_is_chosen_by_its_title_or_number(stored, fill):
    enrol(stored, "canvas")
    for column in ("quiz", "11", "Quiz (11)"):
        assert b",3.44,," in fill(saved(CANVAS), column=column)[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a gradebook of Canvas"),
        (b"student,status,score,max_score\nann_101,graded,4,6\n", "not a gradebook of Canvas"),
        (b"PK\x03\x04\x14\x00\xff\xfe", "not a gradebook of Canvas"),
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
