"""Where a Webhook policy calls, and where a Wasm policy fetches its module."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

from pydantic import Field, field_validator

from scalegate.decisions.specs.agones.fields import Integer, out_of_range
from scalegate.decisions.specs.model import GoModel

MAX_PORT = 65535
DEFAULT_FUNCTION = "scale"
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]*+-----END CERTIFICATE-----")


class Service(GoModel):
    name: str = ""
    namespace: str = ""
    path: str = ""
    port: Integer = 8000

    def faults(self, path: str) -> Iterator[str]:
        if not self.name:
            yield f"{path}.name: String should have at least 1 character"
        yield from out_of_range(f"{path}.port", self.port, 1, MAX_PORT)


class Endpoint(GoModel):
    url: str | None = None
    """An empty one is set all the same, as in Agones, and so conflicts with `service`."""
    service: Service | None = None
    ca_bundle: str = ""

    @property
    def address(self) -> str:
        if self.service is None:
            return self.url or ""
        name, namespace = (quote(part, safe="") for part in (self.service.name, self.service.namespace))
        path = quote(self.service.path.removeprefix("/"), safe="/$&+,:;=@")
        scheme = "https" if self.ca_bundle else "http"
        return f"{scheme}://{name}.{namespace or 'default'}.svc:{self.service.port}/{path}"

    @cached_property
    def trusted_until(self) -> datetime | None:
        """When the last certificate in the bundle expires. Go, too, skips the ones that it cannot read."""
        from cryptography import x509  # slow to import, and few objects have a bundle

        ends = []
        with suppress(ValueError):
            for block in _CERTIFICATE.findall(base64.b64decode(self.ca_bundle)):
                with suppress(ValueError, x509.InvalidVersion):
                    ends.append(x509.load_pem_x509_certificate(block).not_valid_after_utc)
        return max(ends, default=None)

    def faults(self, path: str) -> Iterator[str]:
        if self.service:
            yield from self.service.faults(f"{path}.service")
        if (self.url is None) == (self.service is None):
            yield f"{path}: Set either url or service"


class WasmFrom(GoModel):
    url: Endpoint | None = None


class Wasm(GoModel):
    from_: WasmFrom = Field(default_factory=WasmFrom, alias="from")
    function: str = DEFAULT_FUNCTION
    config: tuple[tuple[str, str], ...] = ()
    """As pairs, since equal calls are found by their hash."""
    hash: str = ""

    @field_validator("function")
    @classmethod
    def _empty_is_the_default(cls, function: str) -> str:
        """Agones's mutating webhook drops an empty one, and its schema then fills it in."""
        return function or DEFAULT_FUNCTION

    @field_validator("config", mode="before")
    @classmethod
    def _as_pairs(cls, config: Any) -> Any:
        if isinstance(config, dict):
            return tuple((key, value) for key, value in config.items() if value is not None)
        return config

    @property
    def source(self) -> Endpoint:
        return self.from_.url or Endpoint()

    def faults(self, path: str) -> Iterator[str]:
        if self.from_.url is None:
            yield f"{path}.from.url: Input should be an object"
        yield from self.source.faults(f"{path}.from.url")
