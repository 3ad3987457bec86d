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
# What a model gives for each row. "values" are raw: a classifier's logits, a regression's result.
OutputKind = Literal["labels", "probabilities", "values"]
STRAY_INPUTS = 0.02  # share of a training's inputs that may be no row and need no explaining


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
        flat = np.nan_to_num(flat, nan=0, posinf=0, neginf=0)
        sizes = np.sqrt(np.mean(flat * flat, axis=0))
        return cls(low=flat.min(), high=flat.max(), typical=float(np.quantile(sizes, 0.9)))


class Sources(Measured):
    """The rows that a sample of augmented inputs was made from. Any one match may be wrong."""

    ids: Array
    targets: Array | None = None


class Rows(Measured):
    """Which rows went into a model, and in what form."""

    dataset: Name | None
    # Indices into the data set. A row of no known set has a negative id made from its values.
    ids: Array
    shape: tuple[Count, ...]  # of one row
    scaling: Scaling | None  # None when it cannot be replayed
    spread: Spread
    # The label or value that each row was given with. One-hot labels become class numbers, and
    # any other targets of several values their mean.
    targets: Array | None = None
    ambiguous: Array | None = None  # ids of rows that equal another in all that the model got
    non_finite: Count = 0  # rows that hold NaN or infinity
    varies: bool = False  # a row came in several forms
    sources: Sources | None = None  # of the inputs that have a negative id


class Layer(Measured):
    """In Keras's terms, whatever the framework; or one step of a pipeline."""

    kind: Name
    units: Count | None = None
    activation: Name | None = None
    rate: float | None = None
    site: Site | None = None  # where it was made
    is_frozen: bool = False  # it has weights, and none may change
    has_equal_units: bool = False  # after training, all its units have the same weights


class Model(Measured):
    """A model's layers in the order in which they ran, and what they did to a few inputs."""

    framework: Name
    families: tuple[Name, ...] = ()  # an estimator's class, and the classes that it derives from
    layers: tuple[Layer, ...] = ()
    parameters: Count = 0
    trainable_parameters: Count = 0
    output: OutputKind = "values"
    outputs: Count | None = None  # values that it gives for each row
    narrowest: Count | None = None  # the fewest values that a layer gives for each row
    settings: dict[Name, Name] = {}  # an estimator's parameters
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


class Snapshot(Event):
    """A model as plain data, from which only the verifier rebuilds it."""

    type: Literal["snapshot"] = "snapshot"
    key: Name
    format: Name  # one of `adapters.REBUILDERS`
    config: str = ""
    arrays: tuple[Array, ...] = ()
    payload: bytes = b""
    # A few inputs with their outputs. A rebuilt model that gives others is not the student's.
    witness: tuple[Array, Array] | None = None


class Use(Measured):
    """A model as it was when some rows went through it."""

    weights: Name  # a fingerprint
    is_foreign: bool = False  # nothing in this run trained or initialised those weights
    snapshot: Name | None = None  # None when the model cannot be rebuilt
    rows: Rows
    output: OutputKind
    claimed: Array | None = None  # the outputs as the run saw them, if they may not be recomputed
    in_training_mode: bool = False  # the run saw other outputs than evaluation mode gives


class Training(Event):
    """An unbroken series of updates: one `fit`, or a loop's steps until the model is next used."""

    type: Literal["training"] = "training"
    how: Literal["fit", "loop", "estimator"]
    model: Count
    architecture: Model
    train: Rows | None  # None when the batches could not be watched
    validation: Use | None = None  # the final weights, on the rows that `fit` validated on
    start: Name = ""  # fingerprints of the weights
    end: Name
    states: tuple[Name, ...] = ()  # after each epoch of a `fit`
    starts_foreign: bool = False
    starts_pretrained: bool = False  # some of its weights are from a file that the course gave
    takes_gradients: bool = True  # false for a loop that has the library make each step
    loss: Name = ""
    from_logits: bool = False
    softmax_before_loss: bool = False  # a loss that takes no probabilities was given them
    keeps_gradients: bool = False  # most updates also applied the gradients of the one before
    optimizer_holds_other: bool = False  # it stepped, but holds none of this model's weights
    optimizer: Name = ""
    optimizer_site: Site | None = None
    learning_rate: float | None = None  # the highest; None under a schedule
    batch_size: Count | None = None
    updates: Count | None = None
    examples: Count = 0  # that a loop trained on, repeats included
    epochs: Count | None = None  # that a `fit` was asked for
    history: dict[Name, tuple[float, ...]] = {}
    early_stopping: EarlyStopping | None = None  # by the library's own callback
    may_stop: bool = False  # the student's own code can end the training before its last epoch
    finished: bool = True
    seconds: float = 0
    clocks: tuple[Count, Count] = (0, 0)  # how often the clock had been read, at its start and end


class Scoring(Event):
    """A model was given rows. "grader" is the recorder's own look at rows that it never saw."""

    type: Literal["scoring"] = "scoring"
    how: Literal["evaluate", "predict", "call", "grader"]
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
    model: Count | None = None
    weights: Name
    is_foreign: bool = False
    suffix: Name = ""


class Unobserved(Event):
    """Work that the recorder could not follow, so that a missing run proves nothing."""

    type: Literal["unobserved"] = "unobserved"
    why: Literal["custom-loop", "recorder"]
    detail: Text = ""


class ScalerFit(Event):
    """A scikit-learn scaler learnt from these rows."""

    type: Literal["scaler-fit"] = "scaler-fit"
    kinds: tuple[Name, ...] = ()  # its class, or those of a composite's parts
    rows: Rows


class CrossValidation(Event):
    """A library scored some settings of a model, each on every fold of these rows."""

    type: Literal["cross-validation"] = "cross-validation"
    rows: Rows
    settings: tuple[dict[Name, Name], ...]
    folds: Annotated[int, Field(ge=0, le=100_000)]
    fit: Name | None = None  # the `end` of the training with which a search closes


class Decisions(Event):
    """Class numbers that were handed to a metric."""

    type: Literal["decisions"] = "decisions"
    predicted: Array
    truth: Array | None = None


class Plotted(Event):
    type: Literal["plotted"] = "plotted"
    values: Array
    label: Name = ""  # in a legend


class Printed(Event):
    """The student's code wrote text with a fraction in it."""

    type: Literal["printed"] = "printed"
    text: Name
    is_literal: bool = False  # it stands just so in the source


class Captioned(Event):
    """Words were written into a figure."""

    type: Literal["captioned"] = "captioned"
    text: Name


class Clock(Event):
    """The student read `time.perf_counter`."""

    type: Literal["clock"] = "clock"
    number: Count = 0


class Interval(Event):
    """The student subtracted one reading of the clock from another."""

    type: Literal["interval"] = "interval"
    start: Count
    end: Count
    seconds: float | None = None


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
    what: Literal["input", "install", "download", "arguments", "restart", "backend"]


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
    | Training
    | Scoring
    | Rejected
    | Stored
    | Unobserved
    | ScalerFit
    | CrossValidation
    | Decisions
    | Plotted
    | Printed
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
