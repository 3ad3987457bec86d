"""Numeric arrays inside JSON."""

import base64
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

DTYPES = frozenset(
    {"bool", "uint8", "uint32", "int32", "int64", "float16", "float32", "float64"},
)


def decode(stored: object) -> NDArray[Any]:
    match stored:
        case np.ndarray():
            return stored
        case {"dtype": str(dtype), "shape": list(shape), "data": str(data)} if dtype in DTYPES:
            try:
                return np.frombuffer(base64.b64decode(data), dtype).reshape(shape)
            except (TypeError, OverflowError) as error:
                raise ValueError("not a shape") from error
    raise ValueError("not an array")


def encode(array: NDArray[Any]) -> dict[str, Any]:
    data = base64.b64encode(array.tobytes()).decode("ascii")
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": data}


Array = Annotated[NDArray[Any], PlainValidator(decode), PlainSerializer(encode)]
