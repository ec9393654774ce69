"""The base of the typed views that rules read."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, SkipValidation, model_validator
from pydantic.alias_generators import to_camel

T = TypeVar("T")
Unchecked = SkipValidation[T]
"""A field that only the schema checks. No rule reads it, so a wrong type in it must not hold the rules up."""


class Model(BaseModel):
    """Ignores unknown fields, since a cluster's CRD may be newer than ours.

    Every field has a default: what is required is for the schema to say, and the rules should still run.
    """

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value is not None and value != ""}
        return {} if fields is None else fields


class GoModel(BaseModel):
    """Reads JSON as Go decodes it: null is absent, but an empty string is a value."""

    model_config = Model.model_config

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and None in fields.values():
            return {name: value for name, value in fields.items() if value is not None}
        return fields
