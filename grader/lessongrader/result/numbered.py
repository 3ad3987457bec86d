"""Rubrics and model answers of an exercise with several questions, which number their parts."""

import re

_NUMBER = re.compile(r"^(\d+)[.)]\s+", re.MULTILINE)


def part_of(text: str, question: str) -> str:
    """What `text` says of a question such as `concepts.2`; all of it, if either has no number."""
    number, (_, *pieces) = question.partition(".")[2], _NUMBER.split(text)
    if not (number and pieces):
        return text
    return "\n".join(own for n, own in zip(pieces[::2], pieces[1::2], strict=True) if n == number)
