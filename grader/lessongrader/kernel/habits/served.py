"""What is served to students' code, as tables. docs/libraries.md says the same in prose."""

from dataclasses import dataclass
from enum import Enum, auto

# Data. A data set is named here as in `keras.datasets`, and so in `tensorflow_datasets`.

# Keras gives these sets' labels as a column.
COLUMN_LABELS = frozenset({"cifar10", "cifar100"})
# The classes of `torchvision.datasets`.
TORCHVISION = {
    "mnist": "MNIST",
    "fashion_mnist": "FashionMNIST",
    "cifar10": "CIFAR10",
    "cifar100": "CIFAR100",
}
# By name, in lower case, and by id.
OPENML = {
    "mnist_784": "mnist",
    "554": "mnist",
    "fashion-mnist": "fashion_mnist",
    "40996": "fashion_mnist",
}


@dataclass(frozen=True)
class Csv:
    """Images as rows of pixels. The rows count through the training set, then the test set."""

    dataset: str
    rows: slice
    pixels: tuple[str, ...] | None  # the header, if there is one
    labelled: bool = True
    mixed: bool = False  # the two sets are shuffled together first, as in Kaggle's competition


_FROM_0 = tuple(f"pixel{n}" for n in range(784))
_FROM_1 = tuple(f"pixel{n}" for n in range(1, 785))
_GRID = tuple(f"{row}x{column}" for row in range(1, 29) for column in range(1, 29))
_TRAIN, _TEST = slice(60_000), slice(60_000, None)
# By how the path ends, in lower case. The first that fits is taken.
CSV_FILES = {
    "sample_data/mnist_train_small.csv": Csv("mnist", slice(20_000), None),
    "sample_data/mnist_test.csv": Csv("mnist", _TEST, None),
    "mnist_train.csv": Csv("mnist", _TRAIN, _GRID),
    "mnist_test.csv": Csv("mnist", _TEST, _GRID),
    "fashion-mnist_train.csv": Csv("fashion_mnist", _TRAIN, _FROM_1),
    "fashion-mnist_test.csv": Csv("fashion_mnist", _TEST, _FROM_1),
    "digit-recognizer/train.csv": Csv("mnist", slice(42_000), _FROM_0, mixed=True),
    "digit-recognizer/test.csv": Csv("mnist", slice(42_000, None), _FROM_0, False, mixed=True),
}
# The folder of a train.csv or test.csv that lies anywhere else, if MNIST is all that is assigned.
COMPETITION = "digit-recognizer"
KAGGLEHUB = ("digit-recognizer", "oddrationale/mnist-in-csv", "zalando-research/fashionmnist")

# Keras 2. Only spellings that have one meaning in Keras 3.

# Modules that have gone, and the module that now has their contents.
KERAS_MODULES = {
    "layers.advanced_activations": "layers",
    "layers.convolutional": "layers",
    "layers.core": "layers",
    "layers.embeddings": "layers",
    "layers.experimental": "layers",
    "layers.experimental.preprocessing": "layers",
    "layers.merge": "layers",
    "layers.noise": "layers",
    "layers.normalization": "layers",
    "layers.pooling": "layers",
    "layers.recurrent": "layers",
    "optimizers.experimental": "optimizers",
    "optimizers.legacy": "optimizers",
    "utils.np_utils": "utils",
    "utils.vis_utils": "utils",
}
# Methods that took a generator: the method that does now, and their other parameters in order.
KERAS_METHODS = {
    "fit_generator": (
        "fit",
        "steps_per_epoch epochs verbose callbacks validation_data validation_steps",
    ),
    "evaluate_generator": ("evaluate", "steps callbacks"),
    "predict_generator": ("predict", "steps callbacks"),
}
# Keras 2 took a layer's name for an activation.
KERAS_ACTIVATIONS = {"ELU": "elu", "ReLU": "relu", "Softmax": "softmax"}
_LOADING = dict.fromkeys(("workers", "use_multiprocessing", "max_queue_size"))
# Arguments with their new names. None: it is left out, since it never changed a result.
KERAS_ARGUMENTS: dict[str, dict[str, str | None]] = {
    "Model.fit": {"nb_epoch": "epochs", **_LOADING},
    "Model.evaluate": _LOADING,
    "Model.predict": _LOADING,
    **{
        f"optimizers.{name}.__init__": {"lr": "learning_rate"}
        for name in ("Adadelta", "Adagrad", "Adam", "Adamax", "Nadam", "RMSprop", "SGD")
    },
}

# Calls that do nothing, by module: there is no screen, and no TensorBoard.

DO_NOTHING = {
    "cv2": ("destroyAllWindows", "imshow", "waitKey"),
    "matplotlib": ("use",),  # figures go to the report, whatever window is asked for
    "tensorflow": ("summary.histogram", "summary.image", "summary.scalar", "summary.text"),
    "torch": ("set_num_interop_threads", "set_num_threads"),  # a run has one thread
}

# Paths.

# Each of these is the working directory.
WORK_FOLDERS = (
    "/content",
    *(
        f"/content/{mount}/{top}"
        for mount in ("drive", "gdrive")
        for top in ("MyDrive", "My Drive")
    ),
    "/kaggle",
    "/kaggle/input",
    "/kaggle/working",
)


class Access(Enum):
    LOOK = auto()  # asks whether it is there
    LIST = auto()
    READ = auto()
    WRITE = auto()


# The calls that take paths, apart from those that open a file in a mode: by module, each with the
# names of its first parameters and what it does to them.
PATH_CALLS: dict[str, dict[str, dict[str, Access | None]]] = {
    "os": {
        "access": {"path": Access.LOOK},
        "stat": {"path": Access.LOOK},
        "lstat": {"path": Access.LOOK},
        "listdir": {"path": Access.LIST},
        "scandir": {"path": Access.LIST},
        "mkdir": {"path": Access.WRITE},
        "rmdir": {"path": Access.WRITE},
        "remove": {"path": Access.WRITE},
        "unlink": {"path": Access.WRITE},
        "rename": {"src": Access.LOOK, "dst": Access.WRITE},
        "replace": {"src": Access.LOOK, "dst": Access.WRITE},
    },
    "numpy.lib._datasource": {"open": {"path": Access.READ}},  # under NumPy's text readers
    "pandas.io.common": {"check_parent_directory": {"path": Access.WRITE}},
    # The rest open their files in native code.
    "cv2": {"imread": {"filename": Access.READ}, "imwrite": {"filename": Access.WRITE}},
    "keras": {"Model.export": {"self": None, "filepath": Access.WRITE}},
    "keras.src.utils.dataset_utils": {"index_directory": {"directory": Access.LIST}},
    "lightgbm": {"Booster.save_model": {"self": None, "filename": Access.WRITE}},
    "torch": {"save": {"obj": None, "f": Access.WRITE}},
    "tensorflow": {
        "data.TextLineDataset.__init__": {"self": None, "filenames": Access.READ},
        "data.experimental.CsvDataset.__init__": {"self": None, "filenames": Access.READ},
        "data.experimental.make_csv_dataset": {"file_pattern": Access.READ},
        "io.read_file": {"filename": Access.READ},
        "saved_model.load": {"export_dir": Access.READ},
        "saved_model.save": {"obj": None, "export_dir": Access.WRITE},
        "summary.create_file_writer": {"logdir": Access.WRITE},
        "train.Checkpoint.save": {"self": None, "file_prefix": Access.WRITE},
        "train.CheckpointManager.__init__": {
            "self": None,
            "checkpoint": None,
            "directory": Access.WRITE,
        },
        "train.latest_checkpoint": {"checkpoint_dir": Access.READ},
    },
}
