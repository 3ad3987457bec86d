"""The two fork servers. This module imports little, so that a command can start them first."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from lessongrader.pipeline import host
from lessongrader.run.forkserver import REGRADE, ForkServer
from lessongrader.run.scratch import scratch_folder


class Servers:
    """They read their `Setup` from the scratch folder when the first request comes."""

    def __init__(self, is_regrade: bool = False) -> None:
        arguments = [REGRADE] if is_regrade else []
        with ExitStack() as stack:
            self.scratch = stack.enter_context(scratch_folder())
            self.log = self.scratch / "grader.log"
            self.workers, self.parent = (
                stack.enter_context(closing(ForkServer(module, environment, self.log, *arguments)))
                for module, environment in (
                    ("lessongrader.pipeline.worker", host.worker_environment()),
                    ("lessongrader.kernel", host.kernel_environment(self.scratch)),
                )
            )
            self.close = stack.pop_all().close


_waiting: list[Servers] = []


def take() -> Servers:
    """Those that were started ahead, or new ones. The caller closes them."""
    return _waiting.pop() if _waiting else Servers()


@contextmanager
def started_ahead(is_regrade: bool) -> Iterator[None]:
    """The servers import their libraries while the command imports its own."""
    if host.CAN_FORK:
        _waiting.append(Servers(is_regrade))
    try:
        yield
    finally:
        while _waiting:
            _waiting.pop().close()
