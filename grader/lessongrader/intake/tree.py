"""A set of files that can be written to one folder."""

from itertools import accumulate


class Tree:
    """No path is used twice, or as both a file and a folder."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._folders: set[str] = set()

    def has_room(self, name: str) -> bool:
        return name not in self._folders and not any(path in self.files for path in _lineage(name))

    def add(self, name: str, data: bytes) -> bool:
        """Whether the tree now has this content under this name."""
        if self.has_room(name):
            self.files[name] = data
            self._folders.update(_lineage(name)[:-1])
        return self.files.get(name) == data


def _lineage(name: str) -> list[str]:
    return list(accumulate(name.split("/"), lambda folder, part: f"{folder}/{part}"))
