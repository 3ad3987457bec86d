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


def build_all(base: type[Value] = Value) -> None:
    """Validators are built on first use, for a quick start. A fork server builds them up front."""
    for kind in base.__subclasses__():
        kind.model_rebuild()
        build_all(kind)
