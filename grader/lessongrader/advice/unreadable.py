"""What to do about a hand-in that could not be read."""

import re

_NEXT_STEPS = {
    r"only Python": "Write the exercise in Python, in a notebook or a script, and hand that in.",
    r"merge conflict": "Remove the lines from <<<<<<< to >>>>>>>, keeping one version, check that "
    "the notebook opens, and hand it in again.",
    r"too large|too many|too deep|too long|the limit is": "Hand in only your code and the files "
    "that it reads: leave out data sets, saved models and virtual environments, and clear large "
    "outputs.",
    r"zip|archive|compressed|outside the hand-in": "Hand in the notebook or script itself, or put "
    "its folder in a new, ordinary zip without a password.",
    r"UTF-8": "Open the file in your editor, save it as UTF-8, and hand it in again.",
    r"empty|damaged|cut short|not JSON|not a notebook": "Open your own copy to see that it holds "
    "your work, save or download it afresh as .ipynb or .py, and hand that in. In Colab: File, "
    "Download, Download .ipynb.",
}
_OTHERWISE = (
    "Hand in the notebook (.ipynb) or script (.py) itself, as an attached file. In Colab: File, "
    "Download, Download .ipynb."
)


def next_step(reason: str) -> str:
    step = next((s for words, s in _NEXT_STEPS.items() if re.search(words, reason)), _OTHERWISE)
    return f"{step} If you can no longer hand in, tell your instructor."
