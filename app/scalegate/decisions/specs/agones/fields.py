"""The numbers in a policy, and the words for a field that cannot be used."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import GetPydanticSchema, ValidationError
from pydantic_core import CoreSchema, core_schema

from scalegate.decisions.text import printable, shorten

MAX_INT32 = 2**31 - 1
MAX_INT64 = 2**63 - 1


def _integer_or(*others: CoreSchema) -> GetPydanticSchema:
    """It takes 3.0, which the API server would store as 3, but neither "3" nor true."""
    whole = core_schema.chain_schema([core_schema.float_schema(strict=True), core_schema.int_schema()])
    choices = core_schema.union_schema(
        [core_schema.int_schema(strict=True), *others, whole],
        mode="left_to_right",
        custom_error_type="int_type",
    )
    return GetPydanticSchema(lambda _type, _handler: choices)


Integer = Annotated[int, _integer_or()]
IntOrString = Annotated[int | str, _integer_or(core_schema.str_schema(strict=True))]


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
