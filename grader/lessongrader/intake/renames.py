"""Gives back the names that Canvas changed on upload."""

import re
from collections.abc import Mapping

from lessongrader.intake import limits
from lessongrader.intake.imports import modules_used
from lessongrader.intake.programs import is_notebook, is_program
from lessongrader.intake.tree import Tree

_NUMBERED = re.compile(r"(?P<stem>[^/]+)-\d{1,2}(?P<extension>\.\w+)")


def undo_canvas_renames(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A second upload of helper.py arrives as helper-1.py, where no import would find it.

    A student may have meant the number, so a name is restored only if the code asks for it.
    """
    programs = b"\n".join(data for name, data in files.items() if is_program(name))
    # Escaped line ends are undone so that the same patterns serve a notebook's JSON.
    code = programs[: limits.NOTEBOOK_BYTES].decode(errors="replace").replace("\\n", "\n")
    wanted = {f"{module}.py" for module in modules_used(code.replace('["', '\n"'))}
    wanted.update(re.findall(r"(?<![\w.-])[\w.-]++", code.lower()))
    tree = Tree()
    for name, data in files.items():
        tree.add(name, data)
    for name in sorted(files, key=lambda name: (len(name), name), reverse=True):
        if (match := _NUMBERED.fullmatch(name)) and not is_notebook(name):
            original = match["stem"] + match["extension"]
            is_asked_for = original.lower() in wanted and name.lower() not in wanted
            if is_asked_for and tree.add(original, files[name]):
                del tree.files[name]
    return tree.files
