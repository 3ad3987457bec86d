"""One adapter for each library that trains: it records the work, and rebuilds the models.

An adapter is imported only when its library is, so a run needs no library that it does not use.
"""

from functools import partial
from importlib import import_module

import wrapt

from lessongrader.kernel.recorder import surroundings
from lessongrader.kernel.recorder.journal import Journal

# By the module whose import calls for it. Each has `install(journal)`.
RECORDERS = {
    "keras": f"{__name__}.keras.hooks",
    "torch": f"{__name__}.torch.instrument",
    "sklearn.base": f"{__name__}.estimators",
    "lightgbm": f"{__name__}.boosters",
}
# By the format of a snapshot. Each has `rebuild(snapshot)`.
REBUILDERS = {
    "keras": f"{__name__}.keras.export",
    "graph": f"{__name__}.keras.export",
    "aten": f"{__name__}.torch.aten_graph",
    "skops": f"{__name__}.estimators",
    "lightgbm": f"{__name__}.boosters",
}


def install(journal: Journal) -> None:
    def adapt(adapter: str, _library: object) -> None:
        with journal.observing():
            import_module(adapter).install(journal)

    surroundings.install(journal)
    for library, adapter in RECORDERS.items():
        wrapt.register_post_import_hook(partial(adapt, adapter), library)
