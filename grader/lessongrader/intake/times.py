"""Reads a time as a course site writes it or an instructor types it.

No site's file names a time zone, so every time is one on the site's clock, and has none.
"""

import re
from datetime import datetime, time
from functools import cache
from typing import Any

_LONGEST = 100
_DAY_AND_MONTH = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"\s*\d{4}[./-](\d\d?)[./-]")
_MONTHS = 12
_FORM = "Write it like 2026-10-05 23:59."


def read_time(text: str, default: time | None = None) -> datetime:
    """To the minute. `default` is for a bare date. Raises `ValueError`, with the cause."""
    order = ""
    if year_first := _YEAR_FIRST.match(text):
        if int(year_first[1]) > _MONTHS:
            raise ValueError(f"{text!r} is not a date. {_FORM}")
        order = "YMD"
    if numbers := _DAY_AND_MONTH.search(text):
        first, second = int(numbers[1]), int(numbers[3])
        if numbers[2] != "." and first != second and max(first, second) <= _MONTHS:
            raise ValueError(
                f"In {text!r} the day and the month could be either way round. {_FORM}"
            )
        order = "MDY" if second > _MONTHS else "DMY"
    found = _parser(order).get_date_data(text) if len(text) <= _LONGEST else None
    if found is None or found.date_obj is None:
        raise ValueError(f"{text!r} is not a date with its year. {_FORM}")
    moment: datetime = found.date_obj
    if moment.tzinfo:
        raise ValueError(f"{text!r} has a time zone. Give the time that the course site shows.")
    if found.period != "time":
        if default is None:
            raise ValueError(f"{text!r} has no time of day. {_FORM}")
        moment = datetime.combine(moment, default)
    return moment.replace(second=0, microsecond=0)


@cache
def _parser(order: str) -> Any:
    from dateparser import DateDataParser  # slow to import, and most archives give no times

    settings = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "RETURN_TIME_AS_PERIOD": True}
    if order:
        return DateDataParser(settings=settings | {"DATE_ORDER": order})
    return DateDataParser(settings=settings)
