"""Which of a run's curves the student plotted, and under which legend."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.evidence.records import Plotted, Site
from lessongrader.judge.verdict import charge

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def plots(run: Run) -> dict[str, list[Plotted]]:
    """The series that draw each of a run's curves, by the curve's name."""
    shown = run.context.shown
    later = [plot for plot in shown.plots if plot.site.running >= run.site.running]
    found = {
        name: each for name, curve in run.history.items() if (each := shown.plots_of(curve, later))
    }
    if run.how == "fit" and not run.splits.monitored:
        return found
    # A loop's curves are the student's own means over batches, so they match only roughly.
    for name, room in (
        ("val_loss", 0.15),
        ("val_accuracy", 0.03),
        ("loss", 0.5),
        ("accuracy", 0.3),
    ):
        curve = np.asarray(run.history.get(name) or run.history.get(f"val_{name}", ()))
        taken = [plot.values for other, each in found.items() if other != name for plot in each]
        for plot in (p for p in later if name not in found and len(curve)):
            if any(np.array_equal(plot.values, values) for values in taken):
                continue
            if name == "loss" and len(plot.values) == run.updates:
                found[name] = [plot] if np.ptp(np.diff(plot.values)) else []
            elif len(plot.values) == len(curve):
                gaps = (np.abs(plot.values / scale - curve).mean() for scale in (1, 100))
                found[name] = [plot] if min(gaps) < room * np.abs(curve).mean() else []
            found = {key: each for key, each in found.items() if each}
    return found


def require_true_legend(run: Run, name: str) -> None:
    """Fails if a training curve is labelled as validation, and its counterpart as training."""
    drawn = plots(run)

    def legends(curve: str) -> dict[bool, Site]:
        """By whether the label speaks of held-out rows."""
        said = [plot for plot in drawn.get(curve, ()) if plot.label]
        return {bool(re.search(r"val|test", plot.label, re.I)): plot.site for plot in said}

    ours, theirs = legends(name), legends(f"val_{name}")
    if set(ours) == {True} and set(theirs) == {False}:
        message = f"The legend is swapped: the curve called validation is the training {name}."
        charge("misreported-figure", message, ours[True])
