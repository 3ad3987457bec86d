"""Rows are known by their values, so equal rows can make a sound split look like a leak."""

from collections import Counter
from collections.abc import Iterator

from lessongrader.course.datasets import DataSet
from lessongrader.judge.splits import STRAY_SHARE


def faults(data: DataSet) -> Iterator[str]:
    counts = Counter(hash(row.tobytes()) for row in data.x)
    tests = data.x[data.test_start :]
    twins = sum(counts[hash(row.tobytes())] > 1 for row in tests)
    # Students split a table themselves, and a single twin can weigh much in a small test set.
    if twins > (0 if data.is_table else STRAY_SHARE * len(tests)):
        yield (
            f"{data.spec.file} has {twins} {'' if data.is_table else 'test '}rows that equal "
            "another row. Drop the copies, or a right answer may be told that it trained on "
            "test rows."
        )
