"""What needs a person at the keyboard: `input()`, command-line arguments, `exit()`, a restart."""

import os
import sys
import traceback
from collections.abc import Callable
from itertools import count
from typing import Any

from lessongrader.evidence.records import Skipped
from lessongrader.kernel.habits import patching
from lessongrader.kernel.recorder.journal import Journal

_MOST_INPUTS = 20


def install(kernel: Any, journal: Journal) -> None:
    inputs = count()
    namespace, kill, shut_down = kernel.shell.user_ns, os.kill, kernel.do_shutdown

    def answer(prompt: object = "", **_: object) -> str:
        if next(inputs) >= _MOST_INPUTS:
            raise EOFError("nobody is there to answer input()")
        journal.write(Skipped(site=journal.site(), what="input"))
        print(prompt)
        return ""

    def parse(original: Callable[..., Any], parser: Any, *args: Any, **kwargs: Any) -> Any:
        """With no command line, a required argument takes its default, which may never matter."""
        given = args[0] if args else kwargs.get("args")
        if not (sys.argv[1:] if given is None else given):
            for argument in [*parser._actions, *parser._mutually_exclusive_groups]:
                if argument.required:
                    argument.required = False
                    journal.write(Skipped(site=journal.site(), what="arguments"))
        return original(parser, *args, **kwargs)

    def skips_restart() -> bool:
        """Colab notebooks restart after installing. The grader's own calls still go through."""
        stack = traceback.walk_stack(sys._getframe())
        if by_student := any(frame.f_globals is namespace for frame, _ in stack):
            journal.write(Skipped(site=journal.site(), what="restart"))
        return by_student

    def kill_another(process: int, signal: int, /) -> None:
        if not (process == os.getpid() and signal in (9, 15) and skips_restart()):
            kill(process, signal)

    kernel.raw_input = kernel.getpass = answer
    kernel.do_shutdown = lambda restart: None if skips_restart() else shut_down(restart)
    os.kill = kill_another
    namespace.update(exit=sys.exit, quit=sys.exit)
    patching.wrap("argparse", "ArgumentParser.parse_known_args", parse)
