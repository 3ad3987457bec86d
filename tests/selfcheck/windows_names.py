"""Shows the package's own code the standard library as Windows has it.

A test installs this as `sitecustomize`, beside `unix_only.json`. Other libraries keep the names,
as they choose by the real platform.
"""

import builtins
import importlib
import json
import sys
from pathlib import Path
from types import ModuleType

UNIX_ONLY = json.loads(Path(__file__).with_name("unix_only.json").read_text())
real_import = builtins.__import__


def is_ours(scope):
    spec = (scope or {}).get("__spec__")
    return bool(spec and spec.name.partition(".")[0] == "lessongrader")


def hidden(name, instead=None):
    def get(module):
        if not is_ours(sys._getframe(1).f_globals) and name in vars(module):
            return vars(module)[name]
        if instead:
            return instead
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r} on Windows")

    return property(
        get,
        lambda module, value: vars(module).update({name: value}),
        lambda module: vars(module).pop(name),
    )


def guarded_import(name, globals=None, *args, **kwargs):
    if name in UNIX_ONLY["modules"] and is_ours(globals):
        raise ModuleNotFoundError(f"No module named {name!r} on Windows", name=name)
    return real_import(name, globals, *args, **kwargs)


changes = {module: {n: hidden(n) for n in names} for module, names in UNIX_ONLY["names"].items()}
changes.setdefault("sys", {})["platform"] = hidden("platform", "win32")
changes["os"]["name"] = hidden("name", "nt")
for module, members in changes.items():
    importlib.import_module(module).__class__ = type("Module", (ModuleType,), members)
builtins.__import__ = guarded_import
