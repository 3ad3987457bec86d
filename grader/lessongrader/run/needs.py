"""What to have ready before a run starts. A run can still import any library by itself."""

import re
from collections.abc import Iterable

DATA = "data"  # the course's data sets; without it the run is served none
_NAMED_BY = {
    "keras": "keras|tensorflow",
    "torch": r"\btorch(vision)?\b",
    "pandas": "pandas|fetch_openml",
    "seaborn": "seaborn",
    "sklearn": "sklearn|lightgbm",
    "estimators": r"sklearn\b(?!\.(?:metrics|model_selection|preprocessing|utils|datasets))",
    "lightgbm": "lightgbm",
    "fonts": "matplotlib|pylab|seaborn|pandas",
}


def needs(sources: Iterable[str], datasets: Iterable[str]) -> tuple[str, ...]:
    """Of this code, in an assignment that uses these data sets. `kernel/preload.py` meets them."""
    code = "\n".join(sources)
    found = [name for name, words in _NAMED_BY.items() if re.search(words, code)]
    return (*found, DATA) if any(datasets) or set(found) - {"fonts"} else tuple(found)
