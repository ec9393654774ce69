"""Reading a request within the limits of size, nesting and time."""

import asyncio
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from scalegate.decisions.durations import SECOND, parse_duration
from scalegate.decisions.objects import MAX_NESTING, Json

MAX_BODY = 8 << 20
"""Two objects of 3 MiB, the most that the API server takes, and an envelope."""
BODY_SECONDS = 10
DEFAULT_SECONDS, LONGEST_SECONDS = 10, 30
"""A webhook's default and longest `timeoutSeconds`."""

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGE = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


class BadRequest(Exception):
    """A request that cannot be answered. The app turns it into this status and `{"error": message}`."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message, status)
        self.message, self.status = message, status


async def read_body(request: Request, limit: int = MAX_BODY) -> bytes:
    too_large = f"the body is larger than {limit >> 10} KiB"
    if int(request.headers.get("content-length", 0)) > limit:
        raise BadRequest(too_large, 413)
    chunks, size = [], 0
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                size += len(chunk)
                if size > limit:
                    raise BadRequest(too_large, 413)
                chunks.append(chunk)
    except (TimeoutError, ClientDisconnect):
        raise BadRequest(f"the body did not arrive within {BODY_SECONDS} s", 408) from None
    return b"".join(chunks)


def parse_json(body: bytes) -> Json:
    if _too_deep(body):
        raise BadRequest(f"the body nests deeper than {MAX_NESTING} levels")
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise BadRequest(f"the body is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise BadRequest("the body is not a JSON object")
    return value


def _too_deep(body: bytes) -> bool:
    if body.count(b"{") + body.count(b"[") <= MAX_NESTING:
        return False
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(_DEPTH_CHANGE, _NOT_STRUCTURE).replace(b'""', b"")
    outside_strings = b"".join(structure.split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0) > MAX_NESTING


def seconds_to_answer(request: Request) -> float:
    """The caller's `?timeout=`, less a margin. The API server rounds it up to a whole second."""
    seconds: float = DEFAULT_SECONDS
    for pair in request.scope["query_string"].split(b"&"):
        if pair.startswith(b"timeout="):
            try:
                seconds = parse_duration(unquote(pair.removeprefix(b"timeout="))) / SECOND
            except ValueError as error:
                raise BadRequest(f"timeout: {error}") from None
    seconds = min(seconds, LONGEST_SECONDS)
    return max(seconds - 1.5, seconds / 2)


def json_response(value: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, media_type="application/json")
