"""A run on its own, apart from intake and judging, so that another machine can do it."""

import socket
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lessongrader import bundled
from lessongrader.course.datasets import load_all
from lessongrader.evidence.model import Evidence
from lessongrader.evidence.records import Measured
from lessongrader.pipeline import host
from lessongrader.pipeline.job import ERRAND, answer_file
from lessongrader.run.protocol import GpuShare, RunOptions, Setup
from lessongrader.run.runner import Runner, Work
from lessongrader.value import Value


class Errand(Value):
    work: Work
    options: RunOptions

    @classmethod
    def of(cls, work: Work, options: RunOptions) -> Self:
        """Without the prose, which no run needs, and the side files, which `work.files` has."""
        bare = work.submission.model_copy(update={"cells": (), "passages": (), "side_files": {}})
        return cls(work=replace(work, submission=bare), options=options)


class Answer(Measured):
    evidence: Evidence
    seconds: dict[str, float]
    peak_memory_mb: int


def perform(folder: Path, gpu: GpuShare | None, parent: socket.socket, setup: Setup) -> None:
    """Runs the errand in `folder`, and leaves the answer beside it."""
    errand = Errand.model_validate_json((folder / ERRAND).read_bytes())
    hidden = (bundled.ROOT, host.cache_folder())
    runner = Runner(parent, load_all(setup.datasets), setup.scratch, hidden, errand.options, gpu)
    evidence = runner.run(errand.work)
    answer = Answer(evidence=evidence, seconds=runner.seconds, peak_memory_mb=runner.peak_memory_mb)
    answer_file(folder).write_bytes(answer.model_dump_json().encode())


class UnansweredError(Exception):
    """The errand is written. Grade the job again once its answer is there."""


@dataclass(kw_only=True)
class Relay(Runner):
    """Runs nothing itself. It asks for a run and gives up, so no process waits on the cluster."""

    folder: Path
    asked: int = 0  # a run that was killed is asked for a second time

    def run(self, work: Work) -> Evidence:
        file = answer_file(self.folder, self.asked)
        self.asked += 1
        if not file.exists():
            errand = Errand.of(work, self.options)
            (self.folder / ERRAND).write_bytes(errand.model_dump_json().encode())
            raise UnansweredError
        answer = Answer.model_validate_json(file.read_bytes())
        self.seconds, self.peak_memory_mb = answer.seconds, answer.peak_memory_mb
        return answer.evidence
