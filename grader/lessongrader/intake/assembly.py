"""Builds one submission from the programs chosen and the files around them."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from lessongrader.intake.sanitize import listed
from lessongrader.intake.submission import Cell, Passage, Step, Submission
from lessongrader.intake.tree import Tree


def assemble(
    programs: Sequence[Submission],
    files: Mapping[str, bytes],
    notes: Sequence[str],
    clashing: tuple[str, ...],
) -> Submission:
    """Several programs become one, as if the student had pasted them into a single file.

    `files` are all of the hand-in's. `clashing` are programs that were left out for these.
    """
    paths = [program.name for program in programs]
    others = _others(files, paths)
    side, not_run = _share_directory(paths, others)
    taken = [program for program in programs if program.name not in not_run]
    notes = [*notes, *(f"Not run (its side files clash with another's): {n}." for n in not_run)]
    notes += _add_outlying(side, others, list(map(_folder, paths)))
    notes += [note for program in taken for note in program.notes]
    submission = _joined(taken)
    if len(taken) > 1:
        notes.insert(0, f"Ran these files in turn, as one: {listed([p.name for p in taken])}.")
    elif any(note.startswith("Not run") for note in notes):
        notes.insert(0, f"Ran {taken[0].name}.")
    added = {"side_files": side.files, "notes": tuple(notes), "not_run": not_run or clashing}
    return submission.model_copy(update=added)


def clash(paths: Sequence[str], files: Mapping[str, bytes]) -> bool:
    """Whether the side files of these programs keep them from running as one."""
    return bool(_share_directory(paths, _others(files, paths))[1])


def _others(files: Mapping[str, bytes], paths: Sequence[str]) -> dict[str, bytes]:
    return {name: files[name] for name in sorted(files) if name not in paths}


def _share_directory(
    paths: Sequence[str], files: Mapping[str, bytes]
) -> tuple[Tree, tuple[str, ...]]:
    """The one working directory, and the programs that would meet another's model.py in it."""
    side, left_out = Tree(), []
    for path in paths:
        beside = _inside(_folder(path), files).items()
        if all(side.has_room(name) or side.files.get(name) == data for name, data in beside):
            for name, data in beside:
                side.add(name, data)
        else:
            left_out.append(path)
    return side, tuple(left_out)


def _folder(name: str) -> str:
    return name[: name.rfind("/") + 1]


def _inside(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name[len(folder) :]: data for name, data in files.items() if name.startswith(folder)}


def _add_outlying(side: Tree, files: Mapping[str, bytes], folders: list[str]) -> list[str]:
    """Nothing can lie above the working directory, so such files are moved down into it."""
    moved: list[str] = []
    lost: list[str] = []
    for name, data in files.items():
        if name.startswith(tuple(folders)):
            continue
        shared = _folder(folders[0][:-1])
        while not name.startswith(shared):
            shared = _folder(shared[:-1])
        (moved if side.add(name[len(shared) :], data) else lost).append(name[len(shared) :])
    notes = []
    if moved:
        notes.append(f"Moved into the working directory from above it: {listed(moved)}.")
    if lost:
        notes.append(f"Left out, since the working directory has such a file: {listed(lost)}.")
    return notes


def _joined(programs: Sequence[Submission]) -> Submission:
    cells: list[Cell] = []
    steps: list[Step] = []
    passages: list[Passage] = []
    for program in programs:
        before = len(cells)
        for cell in program.cells:
            origin = {"file": program.name, "number_in_file": cell.number} if programs[1:] else {}
            cells.append(cell.model_copy(update={"number": cell.number + before, **origin}))
        steps += [s.model_copy(update={"cell": s.cell + before}) for s in program.steps]
        passages += [p.model_copy(update={"cell": p.cell + before}) for p in program.passages]
    if len(programs) > 1:
        # Execution counts from different kernels say nothing about each other.
        steps = [step.model_copy(update={"saved_order": None}) for step in steps]
    return Submission(
        name=PurePosixPath(programs[0].name).name,
        kind="notebook" if any(each.kind == "notebook" for each in programs) else "script",
        cells=tuple(cells),
        steps=tuple(steps),
        passages=tuple(passages),
        side_files={},
    )
