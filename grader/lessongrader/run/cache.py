"""Evidence by content, so that regrading trains nothing."""

import hashlib
import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import xxhash
from pydantic import ValidationError

from lessongrader import atomic, versions
from lessongrader.course.given_files import file_digest, read_tree
from lessongrader.course.settings import DataSpec
from lessongrader.evidence.collected import Evidence
from lessongrader.run.protocol import RunOptions
from lessongrader.run.runner import Work
from lessongrader.value import Value

_SHAPES_EVIDENCE = ("course", "evidence", "kernel", "run", "sandbox")


def source_digest(*parts: str) -> str:
    """Of these folders of the package, less the course that a wheel puts there."""
    package = Path(__file__).parents[1]
    files = sorted(path for part in parts for path in (package / part).rglob("*.py"))
    own = (path for path in files if not path.is_relative_to(package / "_bundled"))
    return xxhash.xxh3_128_hexdigest(b"".join(path.read_bytes() for path in own))


@cache
def platform_id() -> str:
    """All of this machine that decides what a run does."""
    return json.dumps([source_digest(*_SHAPES_EVIDENCE), platform.machine(), versions.installed()])


@cache
def data_digest(file: Path) -> str:
    if not file.is_dir():
        return file_digest(file)
    digests = {name: xxhash.xxh3_128_hexdigest(each) for name, each in read_tree(file).items()}
    return xxhash.xxh3_128_hexdigest(json.dumps(digests).encode())


def environment(datasets: Mapping[str, DataSpec], ran_on: str = "") -> list[str]:
    """The part of every key that does not depend on the submission."""
    return [
        ran_on or platform_id(),
        *(
            name
            + data_digest(spec.file)
            + (data_digest(spec.fresh) if spec.fresh else "")
            + spec.model_dump_json(exclude={"file", "fresh", "title"})
            for name, spec in datasets.items()
        ),
    ]


def key(work: Work, options: RunOptions, datasets: Mapping[str, DataSpec], ran_on: str = "") -> str:
    """`ran_on` is the `platform_id` of the machine that runs it, if that is another."""
    parts = [
        environment(datasets, ran_on),
        options.model_dump_json(),
        work.model_dump(exclude={"files"}),
        {name: hashlib.sha256(content).hexdigest() for name, content in work.files.items()},
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class _Entry(Value):
    evidence: str  # as JSON
    checksum: str


def _checksum(key: str, evidence: str) -> str:
    return xxhash.xxh3_128_hexdigest(f"{key}{evidence}".encode())


class Cache:
    """Never the only copy of anything: an entry that is missing or damaged is simply made again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> Evidence | None:
        path = self._folder / f"{key}.json"
        with suppress(OSError, ValidationError):
            entry = _Entry.model_validate_json(path.read_bytes())
            if entry.checksum == _checksum(key, entry.evidence):
                with suppress(OSError):
                    path.touch()  # the entries that were used longest ago are pruned first
                return Evidence.model_validate_json(entry.evidence)
        return None

    def put(self, key: str, evidence: Evidence) -> None:
        text = evidence.model_dump_json()
        entry = _Entry(evidence=text, checksum=_checksum(key, text))
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            atomic.write(self._folder / f"{key}.json", entry.model_dump_json())
