"""Where a Webhook policy calls, and where a Wasm policy fetches its module."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from urllib.parse import urlsplit

from pydantic import Field

from scalegate.decisions.admission.rule import Context, Problem, rule
from scalegate.decisions.specs.model import Model
from scalegate.decisions.text import quoted

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]*+-----END CERTIFICATE-----")
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})")
_NOT_IN_A_HOST = re.compile(r"[ \\^`{|}]")


class Service(Model):
    name: str = ""
    path: str = ""
    port: int | None = None


class Endpoint(Model):
    url: str = ""
    service: Service | None = None
    ca_bundle: str = ""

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


class Source(Model):
    url: Endpoint | None = None


class Wasm(Model):
    source: Source = Field(Source(), alias="from")
    hash: str = ""


@rule("endpoint/url-or-service")
def there_is_one_address(endpoint: Endpoint) -> Iterator[Problem]:
    """A webhook, or a Wasm module's source, has exactly one of `url` and `service`."""
    if not endpoint.url and not endpoint.service:
        yield Problem((), "has neither url nor service; set one of them")
    if endpoint.url and endpoint.service:
        yield Problem("url", "conflicts with service; remove one of them")


@rule("endpoint/url")
def url_can_be_called(endpoint: Endpoint) -> Iterator[Problem]:
    """`url` is a well-formed `http` or `https` URL with a host."""
    if endpoint.url and (fault := _url_fault(endpoint.url)):
        without_password = endpoint.url.rpartition("@")[2]
        yield Problem("url", f"{quoted(without_password)} {fault}")


def _url_fault(url: str) -> str | None:
    if not url.lower().startswith(("http://", "https://")):
        return "must start with http:// or https://"
    if any(character < " " or character == "\x7f" for character in url):
        return "holds a control character; remove it"
    try:
        address = urlsplit(url)
        if not address.hostname or _NOT_IN_A_HOST.search(address.netloc) or address.port == 0:
            raise ValueError
    except ValueError:
        return "needs a host without spaces and, if it has a port, one from 1 to 65535"
    if any(map(_BAD_ESCAPE.search, (address.netloc, address.path, address.fragment))):
        return "has a % without two hex digits; write a literal one as %25"
    return None


@rule("endpoint/service")
def service_can_be_called(endpoint: Endpoint) -> Iterator[Problem]:
    """`service` has a name and, if it has a port, one from 1 to 65535."""
    if service := endpoint.service:
        if not service.name:
            yield Problem(("service", "name"), "is empty; name the Service")
        if service.port is not None and not 0 < service.port < 2**16:
            yield Problem(
                ("service", "port"), f"{service.port} is not a port; use 1 to 65535, or omit it for 8000"
            )


@rule("endpoint/ca-bundle")
def bundle_holds_a_certificate(endpoint: Endpoint) -> Iterator[Problem]:
    """`caBundle` is the base64 of at least one PEM certificate."""
    if endpoint.ca_bundle and not endpoint.trusted_until:
        yield Problem("caBundle", "holds no PEM certificate; use the output of `base64 -w0 ca.crt`")


@rule("endpoint/ca-expired", "warning")
def bundle_is_current(endpoint: Endpoint, context: Context) -> Iterator[Problem]:
    """`caBundle` holds a certificate that has not expired."""
    if endpoint.ca_bundle and (end := endpoint.trusted_until) and end < context.now:
        yield Problem("caBundle", f"expired on {end:%Y-%m-%d}, so every call fails; put in the current CA")


@rule("endpoint/ca-unused", "warning")
def bundle_is_used(endpoint: Endpoint) -> Iterator[Problem]:
    """A `caBundle` does not stand beside an `http` URL, which stays plain text."""
    if endpoint.ca_bundle and endpoint.url.lower().startswith("http:"):
        yield Problem("caBundle", "is ignored, because url is plain http; use https, or remove the bundle")


@rule("endpoint/service-query", "warning")
def path_has_no_query(endpoint: Endpoint) -> Iterator[Problem]:
    """`service.path` has no `?`, which would be escaped."""
    if endpoint.service and "?" in endpoint.service.path:
        yield Problem(("service", "path"), "has a ? that is sent as %3F; use url to pass a query")


@rule("wasm/no-source")
def module_has_a_source(wasm: Wasm) -> Iterator[Problem]:
    """A Wasm policy has `from.url`."""
    if wasm.source.url is None:
        yield Problem("from", "has no url; say where the module is fetched from")


@rule("wasm/hash-case")
def hash_is_in_lower_case(wasm: Wasm) -> Iterator[Problem]:
    """`hash` is in lower case. Agones compares it as text, so capitals never match."""
    if wasm.hash != wasm.hash.lower():
        yield Problem("hash", f"has capitals, so it never matches; use {quoted(wasm.hash.lower())}")
