"""Makes code that was written for Colab, or for the student's own computer, work here.

`served.py` lists what is served; the other modules say how. None imports a library that a course
may do without: each is patched when it is first imported.
"""

from typing import Any

from lessongrader.kernel.habits import (
    downloads,
    imports,
    keras2,
    loaders,
    magics,
    paths,
    pools,
    prompts,
    pytorch,
    reused_names,
    tfds,
    torchvision,
)
from lessongrader.kernel.recorder.journal import Journal


def install(kernel: Any, journal: Journal, datasets: tuple[str, ...]) -> None:
    """`datasets` are those that the assignment uses."""
    loaders.install(journal)
    downloads.install(journal)
    tfds.install(journal)
    torchvision.install(journal)
    pytorch.install(journal)
    keras2.install(journal)
    pools.install()
    reused_names.install(kernel.shell)
    imports.install(kernel.shell, journal)
    prompts.install(kernel, journal)
    magics.install(kernel.shell, journal, paths.install(journal, datasets))
