"""The recorded runs of the samples that train, so that `make test` can judge them all.

`make record` runs the samples that have changed; `make record ALL=1` runs every one again.
An exercise's runs are one archive, in which equal arrays are stored once.
"""

import io
import json
import lzma
import sys
from pathlib import Path

import numpy as np
import xxhash

from lessongrader.authoring.samples import samples
from lessongrader.course.catalog import Course
from lessongrader.evidence.arrays import decode, encode
from lessongrader.evidence.collected import Evidence
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import read_hand_in
from lessongrader.pipeline import folder
from lessongrader.pipeline.grading import Grader, Options
from lessongrader.pipeline.messages import Done
from lessongrader.run.cache import data_digest
from lessongrader.run.scratch import scratch_folder

COURSE = Course()
TRAINING = [each for each in COURSE.exercises.values() if each.settings.datasets]
FOLDER = Path(__file__).with_name("recorded")
_LARGE = 1000  # values
_FRESH_ROWS = 4000
_STEP = 2.0**-17  # large outputs are rounded to this, a third of their size once compressed


def submission_of(sample):
    return read_hand_in(HandIn.of(sample.path), COURSE.assignment(sample.exercise.name))


def digest(sample):
    """Of all that a sample's run depends on, but for the recorder and the libraries."""
    submission, hashed = submission_of(sample), xxhash.xxh3_64(sample.exercise.probes.encode())
    for step in submission.steps:
        hashed.update(step.code.encode())
    for name, content in sorted(submission.side_files.items()):
        hashed.update(name.encode() + content)
    for spec in (COURSE.datasets[name] for name in sample.exercise.settings.datasets):
        hashed.update("".join(data_digest(f) for f in (spec.file, spec.fresh) if f).encode())
    return hashed.hexdigest()


def load(exercise):
    """By sample: its digest, and its evidence as plain data with arrays in it."""
    path = FOLDER / f"{exercise.name}.npz.xz"
    if not path.exists():
        return {}
    arrays = dict(np.load(io.BytesIO(lzma.decompress(path.read_bytes()))))
    return json.loads(
        arrays["index"].tobytes(),
        object_hook=lambda found: encode(arrays[found["array"]]) if "array" in found else found,
    )


def evidence_of(stored):
    return Evidence.model_validate_json(json.dumps(stored["evidence"]))


def _save(exercise, runs):
    arrays = {}

    def set_aside(found):
        if "png" in found:
            return found | {"png": ""}
        if set(found) != {"dtype", "shape", "data"} or (array := decode(found)).size < _LARGE:
            return found
        if array.shape == (_FRESH_ROWS, 1):  # no figure of these is printed, so less will do
            array = (np.floor(array * 256) + (array % 1 > 0) / np.float32(2)).astype("f") / 256
        elif array.dtype == np.float32:
            array = np.round(array / _STEP) * np.float32(_STEP)
        arrays[name := xxhash.xxh3_64_hexdigest(array.tobytes() + str(array.shape).encode())] = (
            array
        )
        return {"array": name}

    index = json.dumps(json.loads(json.dumps(runs), object_hook=set_aside))
    packed = io.BytesIO()
    np.savez(packed, index=np.frombuffer(index.encode(), np.uint8), **arrays)
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{exercise.name}.npz.xz").write_bytes(lzma.compress(packed.getvalue()))


def record(wanted, where):
    """The evidence of each sample, as plain data."""
    grader = Grader(Options())
    jobs = [
        grader.job(HandIn.of(each.path), COURSE.assignment(each.exercise.name), where / str(number))
        for number, each in enumerate(wanted)
    ]
    with grader.pool() as pool:
        for job in jobs:
            job.out.mkdir()
        recording = [job.model_copy(update={"purpose": "record"}) for job in jobs]
        for job, reply in pool.grade_all(recording):
            assert isinstance(reply, Done), (job.hand_in.id, reply)
    return [json.loads((job.out / folder.EVIDENCE).read_bytes()) for job in jobs]


def main(*names):
    afresh = "--all" in names
    for exercise in (each for each in TRAINING if each.name in names or set(names) <= {"--all"}):
        with scratch_folder() as where:
            stored = {} if afresh else load(exercise)
            digests = {sample: digest(sample) for sample in samples(exercise, where)}
            stale = [s for s, now in digests.items() if stored.get(s.name, {}).get("digest") != now]
            for sample, evidence in zip(stale, record(stale, where) if stale else (), strict=True):
                stored[sample.name] = {"digest": digests[sample], "evidence": evidence}
            if stale or len(stored) > len(digests):
                _save(exercise, {sample.name: stored[sample.name] for sample in digests})
            print(f"{exercise.name}: recorded {len(stale)} of {len(digests)} samples", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
