"""Recognises what tools leave beside a student's work."""

ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})

_ENVIRONMENT_PARTS = ENVIRONMENT_MARKS | {
    "bin", "etc", "include", "lib", "lib64", "library", "scripts", "share",
}  # fmt: skip
_NAMES = {
    "__macosx", "__pycache__", "desktop.ini", "icon\r", "node_modules", "site-packages",
    "thumbs.db", "venv",
}  # fmt: skip


def is_litter(name: str, *, in_environment: bool = False) -> bool:
    """Whether to skip a file or folder. `in_environment`: it has an environment's mark beside it.

    Only the environment's own parts go, since `python -m venv .` puts them among the work.
    """
    name = name.lower()
    if name.startswith("."):
        return name.startswith("._") or not name.endswith((".ipynb", ".py"))
    return (
        name in _NAMES or name.startswith("~$") or (in_environment and name in _ENVIRONMENT_PARTS)
    )
