"""Makes code that was written for Colab, or for the student's own computer, work here."""

from typing import Any

from lessongrader.kernel.habits import imports, loaders, magics, paths
from lessongrader.kernel.recorder.journal import Journal


def install(kernel: Any, journal: Journal) -> None:
    imports.install(kernel.shell, journal)
    loaders.install(journal)
    magics.install(kernel, journal)
    paths.install(journal)
