"""Notes what the student's code does, and never changes what it computes."""

from lessongrader.kernel.recorder import estimators, storage, surroundings, training
from lessongrader.kernel.recorder.journal import Journal


def install(journal: Journal) -> None:
    training.Watcher(journal).install()
    storage.install(journal)
    estimators.install(journal)
    surroundings.install(journal)
