import pytest

from lessongrader.report.text import plain


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[1;31mred\x1b[0m \x9b2Jok", "red ok"),
        ("\x1b]8;;planted\x1b\\link\x1b]8;;\x07", "link"),
        ("a\x1bcb\x1b(Bc\x1b", "abc"),
        ("a\x00\x08\r\x7f\x85\u202e\ud800b", "ab"),
        ("\x1b]0;never closed\nnext\x07", "0;never closed\nnext"),
        ("año\t学生 [1m\n", "año\t学生 [1m\n"),
    ],
)
def test_escapes_and_controls_go_and_words_and_lines_stay(text, expected):
    assert plain(text) == expected
