"""The private parts of Keras and TensorFlow on which recording relies.

Imported only once a run imports Keras. If a release has moved one, the run's training is reported
as not followed, and its checks are undecided.
"""

from keras.src import ops as inner_ops
from keras.src.backend.tensorflow.trainer import TFEpochIterator
from keras.src.layers.preprocessing.image_preprocessing.base_image_preprocessing_layer import (
    BaseImagePreprocessingLayer,
)
from keras.src.legacy.saving import legacy_h5_format
from keras.src.optimizers.base_optimizer import BaseOptimizer
from keras.src.saving import saving_lib
from keras.src.trainers.data_adapters.array_data_adapter import can_convert_arrays
from tensorflow.python.data.ops.iterator_ops import OwnedIterator
from tensorflow.python.framework import op_def_registry
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.ops.control_flow_util import GraphOrParentsInXlaContext

__all__ = [
    "BaseImagePreprocessingLayer",
    "BaseOptimizer",
    "GraphOrParentsInXlaContext",
    "OwnedIterator",
    "TFEpochIterator",
    "can_convert_arrays",
    "convert_variables_to_constants_v2",
    "inner_ops",
    "legacy_h5_format",
    "op_def_registry",
    "saving_lib",
]
