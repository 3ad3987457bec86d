"""Files of the output folder that carry the version of their format."""

from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from lessongrader.errors import UsageError
from lessongrader.value import Value


class DamagedError(UsageError):
    """A file does not hold what its format demands."""


class Versioned(Value):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")


_File = TypeVar("_File", bound=Versioned)


def read_versioned(path: Path, kind: type[_File], advice: str) -> _File:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        if any(each["loc"] == ("schema",) for each in error.errors()):
            raise UsageError(f"{path} was written by a later lessongrader: upgrade.") from error
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise DamagedError(f"{path} is damaged ({cause}). {advice}") from error
