from datetime import datetime, time

import pytest

from lessongrader.intake.times import read_time


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-05 21:07",
        "2026-10-05T21:07:59",
        " 2026/10/5 9:07 pm",
        "5.10.2026 21:07",
        "05.10.26 21:07",
        "Monday, 5 October 2026, 9:07 PM",
        "Oct 5, 2026 9:07\u202fPM",
        "Montag, 5. Oktober 2026, 21:07",
        "lunes, 5 de octubre de 2026, 21:07",
    ],
)
def test_a_time_is_read_however_it_is_spelt(text):
    assert read_time(text) == datetime(2026, 10, 5, 21, 7)


@pytest.mark.parametrize("text", ["13/10/2026", "10/13/2026", "13 Oct 2026"])
def test_a_date_that_has_one_reading_takes_the_default_time(text):
    assert read_time(text, time(23, 59)) == datetime(2026, 10, 13, 23, 59)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("05/10/2026 21:07", "either way round"),
        ("2026-10-05", "no time of day"),
        ("2026-10-05T21:07+02:00", "time zone"),
        ("9:00", "not a date"),
        ("2026-13-05 10:00", "not a date"),
        ("", "not a date"),
    ],
)
def test_nothing_is_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_time(text)
