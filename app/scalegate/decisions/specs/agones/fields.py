"""The numbers in a policy, and the words for a field that cannot be used."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, StrictInt, StrictStr, ValidationError

from scalegate.decisions.text import printable, shorten

MAX_INT32 = 2**31 - 1
MAX_INT64 = 2**63 - 1


def _whole(value: object) -> object:
    """The API server stores 3.0 as 3, but a file has not been through it."""
    return int(value) if type(value) is float and value.is_integer() else value


Integer = Annotated[StrictInt, BeforeValidator(_whole)]
IntOrString = Annotated[StrictInt | StrictStr, BeforeValidator(_whole)]


def out_of_range(path: str, value: int, least: int, most: int) -> Iterator[str]:
    if value < least:
        yield f"{path}: Input should be greater than or equal to {least}"
    if value > most:
        yield f"{path}: Input should be less than or equal to {most}"


def first_error(error: ValidationError, path: str) -> str:
    """The first field at fault under `path`, and what is wrong with it."""
    first = error.errors()[0]
    steps = (f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in first["loc"])
    problem = "Input should be an object" if first["type"] == "model_type" else first["msg"]
    return printable(f"{path}{''.join(steps)}: {problem}")
