"""The policies that need the outside world. Here they only say whom to ask."""

from typing import Any, Self
from urllib.parse import quote

from pydantic import AliasPath, Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from scalegate.decisions.fleet.models import Model


class Service(Model):
    name: str = Field(min_length=1)
    namespace: str = ""
    path: str = ""
    port: int = Field(8000, ge=1, le=65535)


class Endpoint(Model):
    """A Webhook policy, or where a Wasm module comes from."""

    url: str | None = None
    service: Service | None = None
    ca_bundle: str = ""

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if (self.url is None) == (self.service is None):
            raise PydanticCustomError("address", "Set either url or service")
        return self

    @property
    def address(self) -> str:
        if self.service is None:
            return self.url or ""
        name, namespace = (quote(part, safe="") for part in (self.service.name, self.service.namespace))
        path = quote(self.service.path.removeprefix("/"), safe="/$&+,:;=@")
        scheme = "https" if self.ca_bundle else "http"
        return f"{scheme}://{name}.{namespace or 'default'}.svc:{self.service.port}/{path}"


class Wasm(Model):
    source: Endpoint = Field(validation_alias=AliasPath("from", "url"))
    function: str = "scale"
    config: tuple[tuple[str, str], ...] = ()
    hash: str = ""

    @field_validator("config", mode="before")
    @classmethod
    def _as_pairs(cls, config: Any) -> Any:
        return tuple(config.items()) if isinstance(config, dict) else config


Call = Endpoint | Wasm


class Unanswered(Exception):
    """A decision needs these calls made. Make them, then ask for it again with their answers."""

    def __init__(self, *calls: Call) -> None:
        super().__init__(*calls)
        self.calls = calls
