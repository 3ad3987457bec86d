"""The API for writing checks. The bundled course uses nothing else.

Checks ask for the fixtures `runs`, `estimators`, `shown` and `bands`, and for probes by name.
"""

from lessongrader.judge import standard
from lessongrader.judge import standard_charts as charts
from lessongrader.judge.bands import Bands
from lessongrader.judge.calls import Call, Calls
from lessongrader.judge.compare import as_numbers, expect
from lessongrader.judge.declare import check
from lessongrader.judge.run import Run
from lessongrader.judge.runs import Runs
from lessongrader.judge.scores import Score, are_probabilities, mean, same_rows, softmax
from lessongrader.judge.selection import Wanted
from lessongrader.judge.shown import Shown
from lessongrader.judge.verdict import (
    absent,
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

Estimator = Run  # one of scikit-learn or LightGBM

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
    "Wanted",
    "absent",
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
    "mean",
    "part",
    "remark",
    "require",
    "same_rows",
    "softmax",
    "standard",
    "undecided",
]
