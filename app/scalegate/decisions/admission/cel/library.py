"""Kubernetes's CEL functions: lists, regexes, URLs, quantities, addresses, networks, versions and formats.

The runtime has no opaque types, so a quantity, say, travels as the map {"quantity": "<canonical text>"}. That
also gives `==` its meaning. A few functions here exist only for what `macros` writes.
"""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, pairwise
from typing import Any
from urllib.parse import SplitResult, parse_qs, quote, urlsplit

from cel_expr_python import cel

from scalegate.decisions.admission.cel.named_formats import NAMED_FORMATS
from scalegate.decisions.admission.schema.formats import Format, request_uri
from scalegate.decisions.kube.patterns import compile_pattern
from scalegate.decisions.kube.quantities import UNIT, parse_quantity
from scalegate.decisions.text import quoted

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Opaque = dict[str, str]

_NUMBER = "(0|[1-9][0-9]*)"
_IDENTIFIERS = r"[-0-9A-Za-z]++(?:\.[-0-9A-Za-z]++)*+"
_SEMVER = re.compile(rf"({_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_IDENTIFIERS}))?)(?:\+{_IDENTIFIERS})?")


def _quantity(text: str) -> Opaque:
    return {"quantity": str(parse_quantity(text))}


def _nanos(operand: Opaque | int) -> int:
    return operand * UNIT if isinstance(operand, int) else int(operand["quantity"])


def _whole(quantity: Opaque) -> int:
    whole, fraction = divmod(_nanos(quantity), UNIT)
    if fraction or abs(whole) >= 2**63:
        raise ValueError("the quantity is not an integer")
    return whole


def _address(operand: Opaque | str) -> Address:
    address = ipaddress.ip_address(operand if isinstance(operand, str) else operand["ip"])
    if isinstance(address, ipaddress.IPv6Address) and (address.scope_id or address.ipv4_mapped):
        raise ValueError("zones and IPv4-mapped addresses are not allowed")
    return address


def _is_global_unicast(address: Address) -> bool:
    special = address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    return not special and str(address) != "255.255.255.255"


def _is_link_local_multicast(address: Address) -> bool:
    first, second, third = address.packed[:3]
    return (first, second, third) == (224, 0, 0) if address.version == 4 else (first, second & 15) == (255, 2)


def _cidr(operand: Opaque | str) -> ipaddress.IPv4Interface | ipaddress.IPv6Interface:
    address, _, length = (operand if isinstance(operand, str) else operand["cidr"]).partition("/")
    if not re.fullmatch(_NUMBER, length):
        raise ValueError("a network needs a prefix length")
    return ipaddress.ip_interface(f"{_address(address)}/{length}")


def _contains_cidr(outer: Opaque, inner: Opaque | str) -> bool:
    return (
        _cidr(inner).ip in _cidr(outer).network
        and _cidr(inner).network.prefixlen >= _cidr(outer).network.prefixlen
    )


def _url(text: str) -> Opaque:
    if not request_uri(text):
        raise ValueError("not an absolute URL or path")
    return {"url": text}


def _parts(url: Opaque) -> SplitResult:
    return urlsplit(url["url"])


def _host(url: Opaque) -> str:
    return _parts(url).netloc.rpartition("@")[2]


def _semver(text: str, normalize: bool = False) -> Opaque:
    if normalize:
        core, *rest = re.split("(?=[-+])", text.removeprefix("v"), maxsplit=1)
        numbers = [re.sub(r"^0+(?=\d)", "", number) for number in core.split(".")]
        text = ".".join(numbers + ["0"] * (3 - len(numbers)) * (not rest)) + "".join(rest)
    match = _SEMVER.fullmatch(text)
    if not match or any(re.fullmatch("0[0-9]+", part) for part in (match[5] or "").split(".")):
        raise ValueError("not a semantic version")
    return {"semver": match[1]}


def _rank(operand: Opaque) -> Any:
    """What quantities and versions are ordered by. A release comes after its prereleases."""
    if "quantity" in operand:
        return _nanos(operand)
    core, _, prerelease = operand["semver"].partition("-")
    parts = [(0, int(part)) if part.isdigit() else (1, part) for part in prerelease.split(".")]
    return *map(int, core.split(".")), not prerelease, parts


def _compare(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def _find_all(text: str, pattern: str, limit: int = -1) -> list[str]:
    regex: Any = compile_pattern(pattern)
    return [match[0] for match in islice(regex.finditer(text), None if limit < 0 else limit)]


def _parses(parse: Callable[..., object]) -> Callable[..., bool]:
    return lambda value, *options: Format(lambda given: parse(given, *options) is not None, "").holds(value)


def _format_faults(named: Opaque, text: str) -> list[list[str]]:
    form = NAMED_FORMATS[named["format"]]
    return [] if form.holds(text) else [[f"must be {form.wanted}"]]


def _to_map(pairs: Iterable[Any]) -> dict[Any, Any]:
    entries = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"the key {quoted(key)} is made twice")
        entries[key] = value
    return entries


# A signature is `name(arguments)` or `receiver.name(arguments)`; `opaque` is one of the maps above.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "list.isSorted()": lambda items: all(left <= right for left, right in pairwise(items)),
    "list.sum()": lambda items: sum(items[1:], items[0]) if items else 0,
    "list.min()": min,
    "list.max()": max,
    "list.indexOf(dyn)": lambda items, item: items.index(item) if item in items else -1,
    "list.lastIndexOf(dyn)": lambda items, item: (
        len(items) - 1 - items[::-1].index(item) if item in items else -1
    ),
    "string.find(string)": lambda text, pattern: "".join(_find_all(text, pattern, 1)),
    "string.findAll(string)": _find_all,
    "string.findAll(string, int)": _find_all,
    "url(string)": _url,
    "isURL(string)": _parses(_url),
    "opaque.getScheme()": lambda url: _parts(url).scheme,
    "opaque.getHost()": _host,
    "opaque.getHostname()": lambda url: re.sub(r":\d*$", "", _host(url)).strip("[]"),
    "opaque.getPort()": lambda url: "".join(re.findall(r":(\d*)$", _host(url))),
    "opaque.getEscapedPath()": lambda url: quote(_parts(url).path, safe="/%$&+,:;=@!'()*[]"),
    "opaque.getQuery()": lambda url: parse_qs(_parts(url).query, keep_blank_values=True),
    "quantity(string)": _quantity,
    "isQuantity(string)": _parses(_quantity),
    "opaque.isInteger()": _parses(_whole),
    "opaque.asInteger()": _whole,
    "opaque.asApproximateFloat()": lambda quantity: _nanos(quantity) / UNIT,
    "sign(opaque)": lambda quantity: _compare(_nanos(quantity), 0),
    "opaque.add(dyn)": lambda left, right: {"quantity": str(_nanos(left) + _nanos(right))},
    "opaque.sub(dyn)": lambda left, right: {"quantity": str(_nanos(left) - _nanos(right))},
    "opaque.compareTo(opaque)": lambda left, right: _compare(_rank(left), _rank(right)),
    "opaque.isLessThan(opaque)": lambda left, right: _rank(left) < _rank(right),
    "opaque.isGreaterThan(opaque)": lambda left, right: _rank(left) > _rank(right),
    "ip(string)": lambda text: {"ip": str(_address(text))},
    "isIP(string)": _parses(_address),
    "ip.isCanonical(string)": lambda text: str(_address(text)) == text,
    "opaque.family()": lambda ip: _address(ip).version,
    "opaque.isUnspecified()": lambda ip: _address(ip).is_unspecified,
    "opaque.isLoopback()": lambda ip: _address(ip).is_loopback,
    "opaque.isLinkLocalUnicast()": lambda ip: _address(ip).is_link_local,
    "opaque.isLinkLocalMulticast()": lambda ip: _is_link_local_multicast(_address(ip)),
    "opaque.isGlobalUnicast()": lambda ip: _is_global_unicast(_address(ip)),
    "cidr(string)": lambda text: {"cidr": str(_cidr(text))},
    "isCIDR(string)": _parses(_cidr),
    "opaque.containsIP(dyn)": lambda cidr, ip: _address(ip) in _cidr(cidr).network,
    "opaque.containsCIDR(dyn)": _contains_cidr,
    "opaque.ip()": lambda cidr: {"ip": str(_cidr(cidr).ip)},
    "opaque.masked()": lambda cidr: {"cidr": str(_cidr(cidr).network)},
    "opaque.prefixLength()": lambda cidr: _cidr(cidr).network.prefixlen,
    "string(opaque)": lambda opaque: opaque.get("ip") or opaque["cidr"],
    "semver(string)": _semver,
    "semver(string, bool)": _semver,
    "isSemver(string)": _parses(_semver),
    "isSemver(string, bool)": _parses(_semver),
    "opaque.major()": lambda version: _rank(version)[0],
    "opaque.minor()": lambda version: _rank(version)[1],
    "opaque.patch()": lambda version: _rank(version)[2],
    **{f"format.{name}()": partial(dict, format=name) for name in NAMED_FORMATS},
    "format.namedAsList(string)": lambda name: [{"format": name}] * (name in NAMED_FORMATS),
    "opaque.validateAsList(string)": _format_faults,
    "list.pairsToMap()": _to_map,
    "list.mapsToMap()": lambda maps: _to_map(pair for each in maps for pair in each.items()),
}


def kubernetes_library() -> cel.CelExtension:
    types = {name: getattr(cel.Type, name.upper()) for name in ("list", "string", "int", "bool", "dyn")}
    types["opaque"] = cel.Type.MAP
    overloads = defaultdict(list)
    for signature, function in _FUNCTIONS.items():
        head, *arguments = re.findall(r"[\w.]+", signature)
        receiver, _, member = head.partition(".")
        is_member = bool(member) and receiver in types
        parameters = [types[name] for name in [receiver] * is_member + arguments]
        overload = cel.Overload(signature, cel.Type.DYN, parameters, is_member, function)
        overloads[member if is_member else head].append(overload)
    return cel.CelExtension(
        "kubernetes", [cel.FunctionDecl(*declaration) for declaration in overloads.items()]
    )
