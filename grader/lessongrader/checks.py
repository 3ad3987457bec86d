"""The API for writing checks. The bundled course uses nothing else.

Checks ask for the fixtures `runs`, `estimators`, `shown` and `bands`, and for probes by name.
"""

from lessongrader.judge import charts
from lessongrader.judge.bands import Bands
from lessongrader.judge.calls import Call, Calls
from lessongrader.judge.compare import as_numbers, expect
from lessongrader.judge.models import Estimator, Run
from lessongrader.judge.plugin import check
from lessongrader.judge.runs import Runs
from lessongrader.judge.scores import Score, are_probabilities, same_rows, softmax
from lessongrader.judge.shown import Shown
from lessongrader.judge.verdict import (
    advise,
    avoid,
    blocked,
    charge,
    draw,
    fail,
    figure,
    part,
    remark,
    require,
    undecided,
)
from lessongrader.result.charts import Bars, Plot, Series

__all__ = [
    "Bands",
    "Bars",
    "Call",
    "Calls",
    "Estimator",
    "Plot",
    "Run",
    "Runs",
    "Score",
    "Series",
    "Shown",
    "advise",
    "are_probabilities",
    "as_numbers",
    "avoid",
    "blocked",
    "charge",
    "charts",
    "check",
    "draw",
    "expect",
    "fail",
    "figure",
    "part",
    "remark",
    "require",
    "same_rows",
    "softmax",
    "undecided",
]
