"""Serves the course's data through `torchvision.datasets`, with or without torchvision."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

from lessongrader.kernel.recorder.journal import Journal


class _Importer:
    """Imports torchvision if that works, and else makes the stand-in."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._is_trying = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_ours = name == "torchvision" and not self._is_trying
        return ModuleSpec(name, self) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        pass

    def exec_module(self, _placeholder: ModuleType) -> None:
        from lessongrader.kernel.habits.torchvision import image_sets, stand_in

        del sys.modules["torchvision"]
        self._is_trying = True
        try:
            import_module("torchvision")
        except (ImportError, OSError, RuntimeError):  # absent, or built for another PyTorch
            for name in [name for name in sys.modules if name.startswith("torchvision.")]:
                del sys.modules[name]
            stand_in.install()
        finally:
            self._is_trying = False
        image_sets.serve(sys.modules["torchvision"].datasets, self._journal)


def install(journal: Journal) -> None:
    sys.meta_path.insert(0, _Importer(journal))
