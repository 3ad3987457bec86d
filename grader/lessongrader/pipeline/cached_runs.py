"""Gets a run's evidence from the cache or from a runner, and keeps only what the code caused."""

import signal
from dataclasses import dataclass

from lessongrader.errors import LessongraderError
from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Raised
from lessongrader.run import cache
from lessongrader.run.replay import INTERRUPT
from lessongrader.run.runner import Runner, Work

# What the system sends to a process that has done wrong. Any other signal has a sender.
_FAULTS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSYS", "SIGTRAP", "SIGXFSZ")
_OWN_SIGNALS = {f"signal {each.value}" for each in signal.Signals if each.name in _FAULTS}


@dataclass
class CachedRuns:
    runner: Runner
    store: cache.Cache | None
    ran_on: str = ""  # the platform, if it is not this machine's
    all_cached: bool = True

    def evidence(self, work: Work) -> Evidence:
        runner = self.runner
        key = (
            cache.key(work, runner.options, runner.datasets.specs, self.ran_on)
            if self.store
            else ""
        )
        if self.store and (evidence := self.store.get(key)):
            return evidence
        self.all_cached = False
        evidence = runner.run(work)
        # Against the wall clock there is no time for a second try.
        if (first := _signalled_at(work, evidence)) and not runner.options.limits.wall_clock:
            evidence = runner.run(work)
            if _signalled_at(work, evidence) - first:
                raise LessongraderError("The run was ended by a signal from outside, twice")
        if self.store and not _signalled_at(work, evidence):
            self.store.put(key, evidence)
        return evidence


def _signalled_at(work: Work, evidence: Evidence) -> set[int | None]:
    """The steps that met a signal which the watchdog did not send and the machine may have."""
    timed_out = {each.step for each in evidence.incidents if each.cause == "cell-time"}
    timed_out |= {at for at, step in enumerate(work.steps) if step.endswith(INTERRUPT)}
    interrupted = {e.site.running for e in evidence.of(Raised) if e.error == "KeyboardInterrupt"}
    killed = {
        each.step
        for each in evidence.incidents
        if each.cause == "crash"
        and not each.detail.startswith("exit code")
        and each.detail not in _OWN_SIGNALS
    }
    return killed | (interrupted - timed_out)
