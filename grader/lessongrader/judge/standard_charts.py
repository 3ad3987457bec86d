"""The charts that exercises most often want."""

import io
import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from PIL import Image

from lessongrader.judge.bands import Bands
from lessongrader.judge.run import Run
from lessongrader.judge.scores import Score
from lessongrader.result.charts import Confusion, Guide, Histogram, Misread, Plot, Range, Series

_MISREAD = 12
_MOST_POINTS = 400


def _epochs(values: Sequence[float]) -> tuple[float, ...]:
    return tuple(range(1, len(values) + 1))


def curves(run: Run, title: str, bands: Bands, metric: str = "loss") -> Plot:
    """A run's training and validation curves, over the range of the reference's runs."""
    series, ranges = [], []
    for label, name in (("training", metric), ("validation", f"val_{metric}")):
        if values := run.curve(name):
            drawn = tuple(value if math.isfinite(value) else None for value in values)
            series.append(Series(label=f"your {label} {metric}", x=_epochs(values), y=drawn))
            if envelope := bands.envelope(f"{title}: {name}", values):
                low, high = envelope.low[: len(values)], envelope.high[: len(values)]
                ranges.append(
                    Range(label=f"reference, {label}", x=_epochs(low), low=low, high=high)
                )
    return Plot(
        title=title,
        x_label="epoch",
        y_label=metric,
        series=series,
        ranges=ranges,
        guides=_best_epoch(run.curve("val_loss")),
        note=_divergence(run.curve("loss")),
    )


def _best_epoch(losses: Sequence[float]) -> list[Guide]:
    finite = [(loss, epoch) for epoch, loss in enumerate(losses, 1) if math.isfinite(loss)]
    return [Guide(label=f"best epoch: {min(finite)[1]}", x=min(finite)[1])] if finite[1:] else []


def _divergence(losses: Sequence[float]) -> str:
    for epoch, loss in enumerate(losses, 1):
        if not math.isfinite(loss):
            value = "NaN (not a number)" if math.isnan(loss) else "infinite"
            return f"The training loss became {value} in epoch {epoch}: training broke down there."
    return ""


def by_category(title: str, y_label: str, values: Mapping[str, Sequence[float]]) -> Plot:
    """A point for each value, such as each seed's accuracy by architecture, and their means."""
    pairs = [(index, value) for index, group in enumerate(values.values()) for value in group]
    x, y = (tuple(pair[axis] for pair in pairs) for axis in (0, 1))
    points = Series(label="one run", x=x, y=y, style="points")
    means = {index: fmean(group) for index, group in enumerate(values.values()) if group}
    levels = Series(label="mean", x=tuple(means), y=tuple(means.values()), style="levels")
    return Plot(
        title=title, x_label="", y_label=y_label, series=(points, levels), categories=tuple(values)
    )


def against_size(title: str, y_label: str, models: Mapping[str, tuple[int, float]]) -> Plot:
    """A named point for each model, given as its number of parameters and its score."""
    names = sorted(models, key=models.__getitem__)
    x, y = (tuple(models[name][axis] for name in names) for axis in (0, 1))
    yours = Series(label="your networks", x=x, y=y, names=names)
    return Plot(title=title, x_label="parameters", y_label=y_label, series=(yours,), x_log=True)


def predictions(score: Score, title: str) -> Plot:
    """Against the truth: over time for a series, and otherwise as points around the diagonal."""
    truth, values, data = score.truth.ravel(), score.predicted.ravel(), score.data
    assert data
    name, step = data.spec.label or "value", -(-len(truth) // _MOST_POINTS)
    if score.task == "regression" and data.spec.series:
        first = np.argsort(score.ids)[:_MOST_POINTS]
        x = (score.ids[first] + getattr(score.target, "horizon", 0) + 1).tolist()
        true = Series(label="true", x=x, y=truth[first].tolist())
        yours = Series(label="your forecast", x=x, y=_finite(values[first]))
        return Plot(title=title, x_label="row", y_label=name, series=(true, yours))
    if np.abs(truth).max() >= 1e5:  # longer labels would overlap on the axis
        truth, values, name = truth / 1000, values / 1000, f"{name}, in thousands"
    # An odd step does not take the same pixel of every image.
    few, ends = slice(None, None, step | 1), (truth.min(), truth.max())
    yours = Series(label="yours", x=truth[few].tolist(), y=_finite(values[few]), style="points")
    series = yours, Series(label="no error", x=ends, y=ends)
    return Plot(title=title, x_label=f"true {name}", y_label=f"predicted {name}", series=series)


def residuals(score: Score, title: str) -> Histogram:
    """How far the predictions lie above or below the truth."""
    misses = (score.predicted - score.truth).ravel()
    counts, edges = np.histogram(misses[np.isfinite(misses)], 20)
    return Histogram(
        title=title,
        x_label="predicted minus true",
        edges=edges.tolist(),
        counts={"rows" if score.task == "regression" else "values": counts.tolist()},
    )


def _finite(values: np.ndarray) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def confusion(score: Score, title: str) -> Confusion:
    """With the images that the model misread most confidently."""
    truth, data = score.truth, score.data
    assert data
    images = data.x[score.ids] if data.is_images else None
    chart = confusion_of(title, data.spec.classes, truth, score.probabilities, images)
    return chart.model_copy(update={"note": sample_note(score)})


def confusion_of(
    title: str,
    names: Sequence[str],
    truth: np.ndarray,
    probabilities: np.ndarray,
    images: np.ndarray | None = None,
) -> Confusion:
    """For examples of no registered data set, such as the student's own pictures."""
    predicted = probabilities.argmax(axis=1).clip(0, len(names) - 1)
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (truth, predicted), 1)
    sureness = np.where(truth == predicted, 0, probabilities.max(axis=1))
    misread = [
        Misread(
            png=_png(images[row]),
            truth=names[truth[row]],
            predicted=names[predicted[row]],
            confidence=sureness[row],
        )
        for row in np.argsort(-sureness, kind="stable")[:_MISREAD]
        if images is not None and sureness[row] > 0
    ]
    return Confusion(title=title, classes=names, counts=counts.tolist(), misread=misread)


def confidence(score: Score, title: str) -> Histogram:
    edges = np.linspace(0, 1, 11)
    top = score.probabilities.max(axis=1).clip(0, 1)
    groups = {"hits": top[score.hits], "misses": top[~score.hits]}
    counts = {name: np.histogram(values, edges)[0].tolist() for name, values in groups.items()}
    return Histogram(
        title=title,
        x_label="top probability",
        edges=edges.tolist(),
        counts=counts,
        note=sample_note(score),
    )


def sample_note(score: Score) -> str:
    """Says so if a score rests on a part of the given test split."""
    data, rows = score.data, len(score.ids)
    whole = len(data.y) - data.test_start if data and data.test_start is not None else 0
    return f"From a sample of {rows:,} of the {whole:,} test examples." if rows < whole else ""


def _png(pixels: np.ndarray) -> bytes:
    out = io.BytesIO()
    if pixels.dtype != np.uint8:
        pixels = np.interp(pixels, (pixels.min(), pixels.max()), (0, 255)).astype(np.uint8)
    Image.fromarray(np.squeeze(pixels)).save(out, format="PNG")
    return out.getvalue()
