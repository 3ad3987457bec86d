"""The records that the recorder streams out of a run, one JSON line each."""

from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field, JsonValue

from lessongrader.evidence.arrays import Array
from lessongrader.evidence.scaling import Floats, Scaling
from lessongrader.value import Value

Count = Annotated[int, Field(ge=0, le=2**40)]
Name = Annotated[str, Field(max_length=200)]
Text = Annotated[str, Field(max_length=4000)]


class Measured(Value):
    """A value that may hold NaN or infinity, as training really produces them."""

    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")


class Site(Value):
    """Where in the student's code something happened."""

    step: Count = 0  # of the innermost line of the student's own
    line: Count = 1
    running: Count = 0  # the step that was being run, which differs inside a function
    functions: tuple[Name, ...] = ()  # the student's functions on the stack
    callers: tuple[Count, ...] = ()  # the lines that led here, which tell a helper's uses apart
    module: Name = ""  # the student's own module in which it happened, if that line called one
    module_line: Count = 1


class Spread(Measured):
    """How large a set of inputs is."""

    low: float
    high: float
    typical: float  # root mean square of the features that are largest

    @classmethod
    def of(cls, values: Floats) -> "Spread":
        flat = np.asarray(values, np.float64).reshape(len(values), -1)
        sizes = np.sqrt(np.mean(flat * flat, axis=0))
        return cls(low=flat.min(), high=flat.max(), typical=float(np.quantile(sizes, 0.9)))


class Rows(Measured):
    """Which rows went into a model, and in what form."""

    dataset: Name | None
    # Indices into the data set. A row of no known set has a negative id made from its values.
    ids: Array
    shape: tuple[Count, ...]  # of one row
    scaling: Scaling | None  # None when it cannot be replayed
    spread: Spread


class Layer(Measured):
    kind: Name
    units: Count | None = None
    activation: Name | None = None
    rate: float | None = None


class Network(Measured):
    """A model's layers in the order in which they ran, and what they did to a few inputs."""

    layers: tuple[Layer, ...]
    parameters: Count
    trainable_parameters: Count = 0
    seen: Spread | None = None  # the inputs of the first layer that learns
    seen_scaling: Scaling | None = None


class EarlyStopping(Value):
    monitor: Name
    restores: bool


class Event(Measured):
    site: Site = Site()


class Load(Event):
    type: Literal["load"] = "load"
    dataset: Name
    own_split: bool = False  # the loader gave no test set apart, so the student may choose one


class Snapshot(Event):
    """A model's weights, and the configuration from which the verifier rebuilds it."""

    type: Literal["snapshot"] = "snapshot"
    key: Name
    config: str
    arrays: tuple[Array, ...]
    # A few inputs with their outputs. A rebuilt model that gives others is not the student's.
    witness: tuple[Array, Array]
    graph: bytes = b""  # in place of the layers; `config` then names its input and output


class Use(Measured):
    """A model as it was when some rows went through it."""

    weights: Name  # a fingerprint
    snapshot: Name | None = None  # None when the model cannot be rebuilt
    rows: Rows
    claimed: Array | None = None  # its outputs, sent only when they cannot be recomputed


class Fit(Event):
    type: Literal["fit"] = "fit"
    model: Count
    network: Network
    loss: Name
    from_logits: bool
    optimizer: Name
    batch_size: Count | None
    initial_epoch: Count
    epochs: Count  # as asked for
    callbacks: tuple[Name, ...]
    early_stopping: EarlyStopping | None
    history: dict[Name, tuple[float, ...]]
    start: Name  # fingerprints of the weights
    end: Name
    checkpoints: tuple[Name, ...]
    train: Rows | None  # None when the batches could not be watched
    validation: Use | None
    # The final weights on a sample of the given test split, whether or not the student scores it.
    test_sample: Use | None = None
    finished: bool
    seconds: float


class Scoring(Event):
    """An `evaluate`, a `predict` or a direct call."""

    type: Literal["scoring"] = "scoring"
    how: Literal["evaluate", "predict", "call"]
    model: Count
    use: Use


class Rejected(Event):
    """A model refused its input."""

    type: Literal["rejected"] = "rejected"
    shape: tuple[Count, ...]


class Stored(Event):
    """Weights were written to a file, or read from one."""

    type: Literal["stored"] = "stored"
    how: Literal["save", "load"]
    weights: Name
    suffix: Name


class Unobserved(Event):
    """Work that the recorder could not follow, so that a missing run proves nothing."""

    type: Literal["unobserved"] = "unobserved"
    why: Literal["custom-loop", "recorder"]
    detail: Text = ""


class EstimatorFit(Event):
    """A scikit-learn or LightGBM model or scaler was fitted."""

    type: Literal["estimator-fit"] = "estimator-fit"
    role: Literal["classifier", "scaler"]
    model: Count
    families: tuple[Name, ...]  # its class and the classes that it derives from
    rows: Rows
    seconds: float


class EstimatorScoring(Event):
    type: Literal["estimator-scoring"] = "estimator-scoring"
    model: Count
    rows: Rows
    outputs: Array


class Decisions(Event):
    """The 0/1 predictions that were handed to a metric."""

    type: Literal["decisions"] = "decisions"
    predicted: Array


class Plotted(Event):
    type: Literal["plotted"] = "plotted"
    values: Array


class Captioned(Event):
    """Words were written into a figure."""

    type: Literal["captioned"] = "captioned"
    text: Name


class Clock(Event):
    """The student read `time.perf_counter`."""

    type: Literal["clock"] = "clock"
    number: Count = 0
    in_call: bool = False  # by a callback, while a model trained


class Interval(Event):
    """The student subtracted one reading of the clock from another."""

    type: Literal["interval"] = "interval"
    start: Count
    end: Count


class Lookup(Value):
    """A name that was not found, and those that were there, the most similar first."""

    kind: Literal["name", "attribute", "column", "key"]
    wanted: Name
    nearest: Annotated[tuple[Name, ...], Field(max_length=20)]


class Raised(Event):
    type: Literal["raised"] = "raised"
    error: Name
    message: Text
    lookup: Lookup | None = None


class Skipped(Event):
    """The grader stood in for something that cannot happen here."""

    type: Literal["skipped"] = "skipped"
    what: Literal["input", "install", "download", "arguments", "restart"]


class Outdated(Event):
    """A Keras 2 spelling was run as Keras 3 spells it."""

    type: Literal["outdated"] = "outdated"
    old: Name
    new: Name | None  # None if it is simply left out


class Probe(Event):
    type: Literal["probe"] = "probe"
    exercise: Name
    name: Name
    value: JsonValue = None
    error: Text | None = None


class Returned(Value):
    value: JsonValue = None
    error: Text | None = None


class Tried(Value):
    """The value of a probe that calls one function on generated inputs."""

    site: Site | None = None  # of its definition
    outcomes: tuple[Returned, ...] | None = None  # None if there is no such function


class Overhead(Event):
    """The CPU time that the recorder itself took."""

    type: Literal["overhead"] = "overhead"
    seconds: float


Record = Annotated[
    Load
    | Snapshot
    | Fit
    | Scoring
    | Rejected
    | Stored
    | Unobserved
    | EstimatorFit
    | EstimatorScoring
    | Decisions
    | Plotted
    | Captioned
    | Clock
    | Interval
    | Raised
    | Skipped
    | Outdated
    | Probe
    | Overhead,
    Field(discriminator="type"),
]
