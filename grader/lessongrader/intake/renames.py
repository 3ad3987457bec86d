"""Gives back the names that Canvas changed on upload."""

import re
from collections.abc import Mapping

from lessongrader.intake.dependencies import modules_used
from lessongrader.intake.programs import code_of, is_notebook, is_program, read_programs
from lessongrader.intake.tree import Tree

_NUMBERED = re.compile(r"(?P<stem>[^/]+)-(?P<number>\d{1,2})(?P<extension>\.\w+)")


def undo_canvas_renames(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A second upload of helper.py arrives as helper-1.py, where no import would find it.

    A student may have meant the number, so a name is restored only if the code asks for it.
    """
    numbered = [
        match for name in files if not is_notebook(name) and (match := _NUMBERED.fullmatch(name))
    ]
    if not numbered:
        return dict(files)
    programs, _ = read_programs({name: data for name, data in files.items() if is_program(name)})
    code = "\n".join(map(code_of, programs.values())).lower()
    wanted = {*re.findall(r"[\w.-]+", code), *(f"{module}.py" for module in modules_used(code))}
    tree = Tree()
    for name, data in files.items():
        tree.add(name, data)
    for match in sorted(numbered, key=lambda match: -int(match["number"])):
        name, original = match[0], match["stem"] + match["extension"]
        is_asked_for = original.lower() in wanted and name.lower() not in wanted
        if is_asked_for and tree.add(original, files[name]):
            del tree.files[name]
    return tree.files
