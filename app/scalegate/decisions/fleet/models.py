"""The base of every block that is read from JSON."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from scalegate.decisions.fleet.outcomes import MAX_REPLICAS, NoRecommendation, Reason
from scalegate.decisions.text import printable, shorten

Replicas = Annotated[int, Field(strict=True, ge=0, le=MAX_REPLICAS)]
Int64 = Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)]


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {key: value for key, value in data.items() if value is not None}
        return data

    @classmethod
    def read(cls, data: object, path: str, reason: Reason = "invalid-policy") -> Self:
        """Raises NoRecommendation, naming the first field at fault under `path`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            fault = error.errors()[0]
            steps = (f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in fault["loc"])
            problem = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
            raise NoRecommendation(reason, printable(f"{path}{''.join(steps)}: {problem}")) from None
