"""The proxy that kubectl would take. Python's own rules know no CIDRs, and rank the variables otherwise."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network

from yarl import URL

from scalegate.decisions.errors import InputError

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


def proxy_for(server: URL, proxy_url: str = "") -> URL | None:
    """A kubeconfig's `proxy-url` always applies; the environment's never does to loopback."""
    if proxy_url:
        return _parsed(proxy_url, "proxy-url")
    name = f"{server.scheme.upper()}_PROXY"
    if not _variable(name) or _is_loopback(server):
        return None
    if any(_exempts(entry.strip(), server) for entry in _variable("NO_PROXY").lower().split(",")):
        return None
    return _parsed(_variable(name), name)


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _parsed(text: str, origin: str) -> URL:
    with suppress(ValueError):
        url = URL(text if "://" in text else f"http://{text}")
        if url.host and url.scheme in _PORTS:
            return url.with_port(url.port or _PORTS[url.scheme])
    # The value is not quoted, since it may hold a password.
    raise InputError(f"{origin} is not an http, https or socks5 URL; write it like http://HOST:PORT")


def _is_loopback(server: URL) -> bool:
    with suppress(ValueError):
        return ip_address(server.raw_host or "").is_loopback
    return server.raw_host == "localhost"


def _exempts(entry: str, server: URL) -> bool:
    """Whether one entry of NO_PROXY covers the server. Names are never resolved."""
    host = server.raw_host or ""
    if entry == "*":
        return True
    with suppress(ValueError):  # an address or a CIDR
        return ip_address(host) in ip_network(entry, strict=False)
    name, colon, port = entry.rpartition(":")
    if colon and port not in ("", str(server.port)):
        return False
    name = name.strip("[]") if colon else entry
    with suppress(ValueError):  # an address with a port; no name covers an address
        address = ip_address(host)
        with suppress(ValueError):
            return address == ip_address(name)
        return False
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return bool(name) and f".{host}".endswith(f".{name}")
