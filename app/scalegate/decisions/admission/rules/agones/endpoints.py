"""Where a Webhook policy calls, and where a Wasm policy fetches its module."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address
from urllib.parse import urlsplit

from scalegate.decisions.admission.rule import Context, Problem, rule
from scalegate.decisions.specs.agones.endpoints import MAX_PORT, Endpoint, Wasm
from scalegate.decisions.text import quoted

_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})")
_NOT_IN_A_HOST = re.compile(r"[ \\^`{|}]")
_HOST_AND_PORT = re.compile(
    r"(?:\[(?P<ipv6>[^\]]*)\]|(?P<ipv4>[0-9]++(?:\.[0-9]++){3})|(?P<name>[^\[\]:]+))(?::[0-9]*)?"
)
_DNS_NAME = re.compile(r"[-.\w]*", re.ASCII)


@rule("endpoint/url-or-service")
def there_is_one_address(endpoint: Endpoint) -> Iterator[Problem]:
    """A webhook, or a Wasm module's source, has exactly one of `url` and `service`. As in Agones, even an
    empty `url` conflicts with `service`."""
    if not endpoint.url and not endpoint.service:
        yield Problem((), "has neither url nor service; set one of them")
    if endpoint.url is not None and endpoint.service:
        yield Problem("url", "conflicts with service; remove one of them")


@rule("endpoint/url")
def url_can_be_called(endpoint: Endpoint) -> Iterator[Problem]:
    """`url` is a well-formed `http` or `https` URL, whose host is a DNS name or an IP address."""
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
    if not _can_be_reached(address.netloc.rpartition("@")[2]):
        return "has a host that is neither a DNS name nor an IP address; correct it"
    if any(map(_BAD_ESCAPE.search, (address.netloc, address.path, address.fragment))):
        return "has a % without two hex digits; write a literal one as %25"
    return None


def _can_be_reached(host_and_port: str) -> bool:
    if not (host := _HOST_AND_PORT.fullmatch(host_and_port)):
        return False
    try:
        if not (name := host["name"]):
            (IPv4Address if host["ipv4"] else IPv6Address)(host["ipv4"] or host["ipv6"])
        elif not name.isascii():
            import idna  # slow to import, and few hosts need it

            idna.encode(name.lower())
    except ValueError:
        return False
    return True


@rule("endpoint/service")
def service_can_be_called(endpoint: Endpoint) -> Iterator[Problem]:
    """`service` has a name and, if it has a port, one from 1 to 65535. Its name and namespace can be parts of
    a DNS name."""
    if service := endpoint.service:
        if not service.name:
            yield Problem(("service", "name"), "is empty; name the Service")
        for field, name in (("name", service.name), ("namespace", service.namespace)):
            if not _DNS_NAME.fullmatch(name):
                yield Problem(
                    ("service", field), f"{quoted(name)} cannot be part of a DNS name; give the {field} alone"
                )
        if not 0 < service.port <= MAX_PORT:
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
    if endpoint.ca_bundle and (endpoint.url or "").lower().startswith("http:"):
        yield Problem("caBundle", "is ignored, because url is plain http; use https, or remove the bundle")


@rule("endpoint/service-query", "warning")
def path_has_no_query(endpoint: Endpoint) -> Iterator[Problem]:
    """`service.path` has no `?`, which would be escaped."""
    if endpoint.service and "?" in endpoint.service.path:
        yield Problem(("service", "path"), "has a ? that is sent as %3F; use url to pass a query")


@rule("wasm/no-source")
def module_has_a_source(wasm: Wasm) -> Iterator[Problem]:
    """A Wasm policy has `from.url`."""
    if wasm.from_.url is None:
        yield Problem("from", "has no url; say where the module is fetched from")


@rule("wasm/hash-case")
def hash_is_in_lower_case(wasm: Wasm) -> Iterator[Problem]:
    """`hash` is in lower case. Agones compares it as text, so capitals never match."""
    if wasm.hash != wasm.hash.lower():
        yield Problem("hash", f"has capitals, so it never matches; use {quoted(wasm.hash.lower())}")
