"""A run on its own, apart from intake and judging, so that another machine can do it."""

import socket
from dataclasses import dataclass, replace
from typing import Self

from lessongrader import bundled
from lessongrader.course.datasets import load_all
from lessongrader.evidence.model import Evidence
from lessongrader.evidence.records import Measured
from lessongrader.pipeline import host
from lessongrader.pipeline.messages import Exchange, Execute
from lessongrader.run.protocol import RunOptions, Setup
from lessongrader.run.runner import Runner, Work
from lessongrader.value import Value


class RunOrder(Value):
    work: Work
    options: RunOptions

    @classmethod
    def of(cls, work: Work, options: RunOptions) -> Self:
        """Without the prose, which no run needs, and the side files, which `work.files` has."""
        bare = work.submission.model_copy(update={"cells": (), "passages": (), "side_files": {}})
        return cls(work=replace(work, submission=bare), options=options)


class RunOutcome(Measured):
    evidence: Evidence
    seconds: dict[str, float]
    peak_memory_mb: int


def execute(request: Execute, parent: socket.socket, setup: Setup) -> None:
    order = RunOrder.model_validate_json(request.exchange.order.read_bytes())
    datasets, hidden = load_all(setup.datasets), (bundled.ROOT, host.cache_folder())
    runner = Runner(parent, datasets, setup.scratch, hidden, order.options, request.gpu)
    evidence = runner.run(order.work)
    outcome = RunOutcome(
        evidence=evidence, seconds=runner.seconds, peak_memory_mb=runner.peak_memory_mb
    )
    request.exchange.outcome().write_bytes(outcome.model_dump_json().encode())


class RunNeededError(Exception):
    """The order is written. Grade the job again once its outcome is there."""


@dataclass(kw_only=True)
class RemoteRunner(Runner):
    """Runs nothing itself. It orders a run and gives up, so no process waits on the cluster."""

    exchange: Exchange
    ordered: int = 0  # a job may need several runs

    def run(self, work: Work) -> Evidence:
        file = self.exchange.outcome(self.ordered)
        self.ordered += 1
        if not file.exists():
            order = RunOrder.of(work, self.options)
            self.exchange.order.write_bytes(order.model_dump_json().encode())
            raise RunNeededError
        outcome = RunOutcome.model_validate_json(file.read_bytes())
        self.seconds, self.peak_memory_mb = outcome.seconds, outcome.peak_memory_mb
        return outcome.evidence
