"""The base of every value that passes between stages."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Immutable, validated, and the same after a round trip through JSON."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )
