"""Times the search for copies among 1,000 hand-ins, each of the size of a lesson's answer.

python -m tests.benchmarks.copies SCRATCH

Each of 980 is a random choice of statements from the course's valid alternatives, and 20 more are
disguised copies. SCRATCH must be new.
"""

import random
import sys
import time
from pathlib import Path

from lessongrader.course.catalog import Course
from lessongrader.intake.fingerprint import program_of
from lessongrader.intake.script import read_script
from lessongrader.pipeline import folder
from lessongrader.pipeline.copies import similar_code
from tests.disguises import disguised, sources_of

STUDENTS, COPIES, STATEMENTS = 1000, 20, 80


def main(scratch: str) -> None:
    out, chance = Path(scratch), random.Random(0)
    out.mkdir()
    answers = [work for each in Course().exercises.values() for work in sources_of(each).values()]
    pool = [each for work in answers for each in disguised(work, 0).split("\n\n# My own work.\n")]
    sources = {
        f"s{n}": "\n".join(chance.sample(pool, STATEMENTS)) for n in range(STUDENTS - COPIES)
    }
    work = {id: read_script("a.py", source.encode()) for id, source in sources.items()}
    for n in range(COPIES):
        work[f"copy{n}"] = read_script("a.py", disguised(work[f"s{n}"], n).encode())
    began = time.process_time()
    for id, each in work.items():
        folder.write_program(folder.program_of(out, id), program_of(each, "", id))
    between = time.process_time()
    found = similar_code(out, {id: id for id in work}, read=None)
    ended = time.process_time()
    meant = {f"{kind}{n}" for kind in ("s", "copy") for n in range(COPIES)}
    lines = sum(source.count("\n") for source in sources.values()) / len(sources)
    print(f"{len(work)} hand-ins of {lines:.0f} lines")
    print(f"fingerprints {between - began:.1f} CPU-s, comparison {ended - between:.1f} CPU-s")
    print(f"{len(meant & found.keys())} of {len(meant)} found, {len(found.keys() - meant)} wrongly")


if __name__ == "__main__":
    main(*sys.argv[1:])
