"""Records weights that are copied, saved and loaded."""

import weakref
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import torch
import wrapt

from lessongrader.evidence.records import Stored
from lessongrader.kernel.adapters.torch.passes import Passes
from lessongrader.kernel.adapters.torch.tensors import digest
from lessongrader.kernel.recorder.networks import Networks
from lessongrader.kernel.recorder.own_loops import Loops

_DEEPEST = 3  # dictionaries within a checkpoint


def _contents(checkpoint: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    yield checkpoint
    if depth and isinstance(checkpoint, Mapping | list | tuple):
        for each in checkpoint.values() if isinstance(checkpoint, Mapping) else checkpoint[:100]:
            yield from _contents(each, depth - 1)


def install(networks: Networks, loops: Loops, passes: Passes) -> None:
    journal, module = networks.journal, torch.nn.Module
    copied_models: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def copied(_: Any, model: Any, *__: Any, **___: Any) -> None:
        passes.flush()
        copied_models[id(model)] = model
        networks.copied(model, loops.is_training(model))

    def note_saved(model: Any, suffix: str) -> None:
        networks.copied(model, loops.is_training(model))
        loops.close(model)
        networks.stored(model, "save", suffix)

    def saved(_: Any, obj: Any, f: Any, *__: Any, **___: Any) -> None:
        passes.flush()
        suffix = PurePath(str(f if isinstance(f, PurePath) else getattr(f, "name", f))).suffix
        for part in _contents(obj):
            if isinstance(part, module):
                note_saved(part, suffix)
            elif isinstance(part, Mapping):
                saved_state(part, suffix)

    def saved_state(state: Mapping[Any, Any], suffix: str) -> None:
        """It holds a model's present weights, or a copy of earlier ones."""
        weights = None
        for model in list(copied_models.values()):
            names = [name for name, _ in model.named_parameters()]
            if names and all(name in state for name in names):
                weights = digest(state[name] for name in names)
                if weights == networks.framework.fingerprint(model):
                    return note_saved(model, suffix)
        if weights:
            site = journal.site()
            journal.write(Stored(site=site, how="save", weights=weights, suffix=suffix[:20]))
        return None

    def unpickled(checkpoint: Any, *_: Any, **__: Any) -> None:
        for part in _contents(checkpoint):
            if isinstance(part, module):
                networks.stored(part, "load")

    def replacing(original: Any, model: Any, args: Any, kwargs: Any) -> Any:
        if not journal.busy:
            with journal.observing():
                passes.flush()
                loops.close(model)
                networks.export_deferred(model)
        return original(*args, **kwargs)

    def loaded(_: Any, model: Any, *__: Any, **___: Any) -> None:
        networks.stored(model, "load")

    journal.after(module, "state_dict", copied, matters=False)
    journal.after(module, "load_state_dict", loaded, matters=False)
    wrapt.wrap_function_wrapper(module, "load_state_dict", replacing)
    journal.after(torch, "save", saved, matters=False)
    journal.after(torch, "load", unpickled, matters=False)
