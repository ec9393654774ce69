"""The base of what Agones and webhooks send: a Fleet, its status, a reply."""

from typing import Annotated, Self

from pydantic import Field, ValidationError

from scalegate.decisions.fleet.outcomes import MAX_REPLICAS, NoRecommendation, Reason
from scalegate.decisions.specs.agones.fields import first_error
from scalegate.decisions.specs.model import GoModel

Replicas = Annotated[int, Field(strict=True, ge=0, le=MAX_REPLICAS)]
Int64 = Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)]


class WireModel(GoModel):
    @classmethod
    def read(cls, data: object, path: str, reason: Reason = "invalid-fleet") -> Self:
        """Raises NoRecommendation, naming the first field at fault under `path`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise NoRecommendation(reason, first_error(error, path)) from None
