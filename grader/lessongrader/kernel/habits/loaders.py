"""Serves the course's data through the loaders that students know."""

from lessongrader.evidence.records import Load
from lessongrader.kernel.adapters.keras import aliases
from lessongrader.kernel.recorder.journal import Journal


def install(journal: Journal) -> None:
    for name, data in journal.locator.datasets.items():
        if data.spec.keras:
            _serve(journal, name, data.spec.keras)


def _serve(journal: Journal, name: str, module: str) -> None:
    def load_data(*_: object, **__: object) -> object:
        journal.write(Load(site=journal.site(), dataset=name))
        return journal.locator.hand_out(name)

    aliases.replace(f"datasets.{module}", "load_data", load_data)
