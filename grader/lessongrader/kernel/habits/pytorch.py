"""Keeps PyTorch to one thread of one process, as every run is, and out of Keras's place."""

import os
import warnings
from collections.abc import Callable
from typing import Any

import wrapt

from lessongrader.evidence.records import Skipped
from lessongrader.kernel.habits import patching
from lessongrader.kernel.recorder.journal import Journal


def _without_workers(original: Callable[..., None], loader: Any, *args: Any, **kwargs: Any) -> None:
    """Workers need /dev/shm, which is outside the run's folder. The batches are the same."""
    original(loader, *args, **kwargs)
    vars(loader).update(num_workers=0, persistent_workers=False, timeout=0)


def _warn_once(_torch: object) -> None:
    """Python forgets what it has shown whenever the recorder mutes warnings: in every step."""
    show, shown = warnings.showwarning, set[tuple[str, ...]]()

    def once(message: Any, category: Any, filename: str, lineno: int, *rest: Any) -> None:
        if (key := (str(message), filename, str(lineno))) not in shown:
            shown.add(key)
            show(message, category, filename, lineno, *rest)

    warnings.showwarning = once  # type: ignore[assignment]


def install(journal: Journal) -> None:
    def set_variable(original: Callable[..., None], environ: Any, name: Any, value: Any) -> None:
        if environ is os.environ and name == "KERAS_BACKEND" and value != "tensorflow":
            journal.write(Skipped(site=journal.site(), what="backend"))
        else:
            original(environ, name, value)

    patching.wrap("os", "_Environ.__setitem__", set_variable)
    patching.wrap("torch.utils.data.dataloader", "DataLoader.__init__", _without_workers)
    wrapt.register_post_import_hook(_warn_once, "torch")
