"""What a forked kernel tells its watchdog while it runs."""

import errno
import os
from contextlib import suppress
from functools import wraps
from types import CodeType
from typing import Any

from lessongrader.run.protocol import NOTICE


def install(shell: Any, channel: int) -> None:
    def tell(pid: int, number: int) -> None:
        with suppress(OSError):
            os.write(channel, NOTICE.pack(pid, number))

    run_code, kill = shell.run_code, os.kill

    def run_statement(code: CodeType, *args: Any, **kwargs: Any) -> Any:
        """A process that is killed cannot say afterwards where it was."""
        tell(0, min((line for _, _, line in code.co_lines() if line), default=1))
        return run_code(code, *args, **kwargs)

    @wraps(kill)
    def kill_within_the_run(pid: int, number: int, /) -> None:
        """Without Landlock's scopes the filter lets no signal pass, even to the run's own child."""
        try:
            kill(pid, number)
        except OSError as error:
            if error.errno != errno.ENOSYS or pid <= 0 or os.getpgid(pid) != os.getpgrp():
                raise
            tell(pid, number)

    shell.run_code, os.kill = run_statement, kill_within_the_run
