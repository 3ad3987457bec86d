"""A run on its own, apart from intake and judging, so that another machine can do it."""

import hashlib
import socket
from collections import Counter
from dataclasses import dataclass, field

from lessongrader import bundled, user_cache
from lessongrader.course.datasets import OnDemand
from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Measured
from lessongrader.pipeline.messages import Exchange, Execute
from lessongrader.run.protocol import RunOptions, Setup
from lessongrader.run.runner import Runner, Work
from lessongrader.value import Value


class RunOrder(Value):
    work: Work
    options: RunOptions


class RunOutcome(Measured):
    evidence: Evidence
    seconds: dict[str, float]
    peak_memory_mb: int


def execute(request: Execute, parent: socket.socket, setup: Setup) -> None:
    order = RunOrder.model_validate_json(request.exchange.order.read_bytes())
    datasets, hidden = OnDemand(setup.datasets), (bundled.ROOT, user_cache.folder())
    runner = Runner(parent, datasets, setup.scratch, hidden, order.options, request.gpu)
    evidence = runner.run(order.work)
    outcome = RunOutcome(
        evidence=evidence, seconds=runner.seconds, peak_memory_mb=runner.peak_memory_mb
    )
    request.exchange.outcome.write_bytes(outcome.model_dump_json().encode())


class RunNeededError(Exception):
    """The order is written. Grade the job again once its outcome is in the file given."""


@dataclass(kw_only=True)
class RemoteRunner(Runner):
    """Runs nothing itself. It orders a run and gives up, so no process waits on the cluster."""

    exchange: Exchange
    ordered: Counter[str] = field(default_factory=Counter)  # the same work may be run twice

    def run(self, work: Work) -> Evidence:
        order = RunOrder(work=work, options=self.options).model_dump_json().encode()
        digest = hashlib.sha256(order).hexdigest()
        self.ordered[digest] += 1
        file = self.exchange.folder / f"{digest}-{self.ordered[digest]}.json"
        if not file.exists():
            self.exchange.order.write_bytes(order)
            raise RunNeededError(file)
        outcome = RunOutcome.model_validate_json(file.read_bytes())
        self.seconds, self.peak_memory_mb = outcome.seconds, outcome.peak_memory_mb
        return outcome.evidence
