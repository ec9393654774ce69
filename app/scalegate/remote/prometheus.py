"""One number from Prometheus's HTTP API.

A result carries the time at which the query ran, not that of the samples behind it, and Prometheus goes on
using a sample for five minutes. So a second query asks whether any metric in the first has gone quiet.
"""

import asyncio
import math
from datetime import datetime
from typing import Any

import httpx
import orjson

from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.promql import Selector
from scalegate.decisions.specs.fleetprometheus import Prometheus
from scalegate.decisions.text import printable, shorten
from scalegate.remote.allowed_hosts import origin
from scalegate.remote.fetch import fetch
from scalegate.remote.wasm_sandbox import MAX_REPLY_BYTES

_EXPLAINED = (400, 422, 503)
"""The statuses with which Prometheus says what is wrong."""


async def query(policy: Prometheus, server: httpx.URL, request: Json, now: datetime) -> float:
    """The query's value for the Fleet that sent `request`. Raises NoRecommendation."""
    try:
        if isinstance(policy.parsed, ValueError):
            raise ValueError(policy.parsed)
        text, selectors = policy.parsed.fill({"fleet": request["name"], "namespace": request["namespace"]})
    except ValueError as error:
        raise NoRecommendation("invalid-policy", f"the query cannot be sent: {error}") from None
    queries = [text, _quiet(selectors, policy.max_age_seconds)] if selectors else [text]
    asked = (_ask(server, policy.ca_bundle, each, now) for each in queries)
    result, *checks = await asyncio.gather(*asked, return_exceptions=True)
    try:
        value = _value(result, policy, now)
        for quiet in (series for check in checks for series in _series(check)):
            name = _text(selectors[int(quiet["value"][1])].series)
            raise NoRecommendation(
                "stale-data", f"{name} has no sample in the last {policy.max_age_seconds}s"
            )
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise NoRecommendation(
            "remote-failed", f"{origin(server)} did not answer as Prometheus does"
        ) from None
    return value


def _quiet(selectors: list[Selector], seconds: int) -> str:
    """The index of a selector that sees samples, but no recent one."""
    checks = []
    for index, (series, window) in enumerate(selectors):
        seen = f"last_over_time({series}[{window}])" if window else series
        checks.append(f"(count({seen}) * 0 + {index} unless count(last_over_time({series}[{seconds}s])))")
    return " or ".join(checks)


async def _ask(server: httpx.URL, ca_bundle: str, text: str, now: datetime) -> bytes:
    path = server.raw_path.partition(b"?")[0].decode().rstrip("/").removesuffix("/api/v1/query")
    try:
        url = server.copy_with(path=f"{path}/api/v1/query")
        url = url.copy_merge_params({"query": text, "time": f"{now.timestamp():.3f}"})
    except (httpx.InvalidURL, UnicodeError) as error:
        raise NoRecommendation("invalid-policy", f"the query cannot be sent: {_text(error)}") from None
    return await fetch(url, ca_bundle, MAX_REPLY_BYTES, also=_EXPLAINED)


def _series(reply: bytes | BaseException) -> list[Any]:
    if isinstance(reply, BaseException):
        raise reply
    body = orjson.loads(reply)
    if body["status"] != "success":
        reason = f"{_text(body['errorType'])}: {_text(body['error'])}"
        raise NoRecommendation("remote-failed", f"Prometheus refused the query: {reason}")
    # With part of its storage out of reach, Prometheus or Thanos answers from the rest, and warns.
    for warning in body.get("warnings") or ():
        if not warning.startswith("PromQL info"):
            raise NoRecommendation("bad-data", f"the result may be incomplete: {_text(warning)}")
    kind, result = body["data"]["resultType"], body["data"]["result"]
    if kind not in ("scalar", "vector"):
        raise NoRecommendation("bad-data", f"the query gives a {_text(kind)}; it must give one number")
    return [{"value": result}] if kind == "scalar" else list(result)


def _value(reply: bytes | BaseException, policy: Prometheus, now: datetime) -> float:
    if not (series := _series(reply)):
        raise NoRecommendation("no-data", "the query matches no series; check its names and the scrape")
    if len(series) > 1:
        raise NoRecommendation(
            "bad-data", f"the query gives {len(series)} series; put sum() or max() around it"
        )
    if "histogram" in series[0]:
        raise NoRecommendation("bad-data", "the query gives a histogram; it must give one number")
    at, text = series[0]["value"]
    if now.timestamp() - at > policy.max_age_seconds:  # from a cache in front of Prometheus
        raise NoRecommendation("stale-data", f"the result is over {policy.max_age_seconds}s old")
    if not math.isfinite(value := float(text)):
        raise NoRecommendation("bad-data", f"the query gives {_text(text)}; look for a division by zero")
    if value < 0:
        raise NoRecommendation(
            "bad-data", "the query gives a negative number; put clamp_min(..., 0) around it"
        )
    return value


def _text(theirs: object) -> str:
    return printable(shorten(str(theirs), 200))
