"""One HTTP exchange with a server that a tenant chose."""

import asyncio
import base64
import ssl
from collections.abc import Container
from functools import lru_cache

import httpx

from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.text import printable, shorten
from scalegate.remote.allowed_hosts import origin


async def fetch(
    url: httpx.URL, ca_bundle: str, max_bytes: int, body: bytes | None = None, also: Container[int] = ()
) -> bytes:
    """GET, or POST `body`. The caller sets the deadline.

    Raises NoRecommendation for any status but 200 and those in `also`.
    """
    # Nothing is decompressed, so `max_bytes` bounds the memory. A client per call shares no cookies.
    headers = {"Accept-Encoding": "identity"} | ({"Content-Type": "application/json"} if body else {})
    trust = await asyncio.to_thread(_trust, ca_bundle) if url.scheme == "https" else _NO_TRUST
    try:
        async with (
            httpx.AsyncClient(verify=trust, trust_env=False, follow_redirects=False, timeout=None) as client,
            client.stream("POST" if body else "GET", url, content=body, headers=headers) as response,
        ):
            if response.status_code != httpx.codes.OK and response.status_code not in also:
                note = "; redirects are not followed" if response.is_redirect else ""
                raise NoRecommendation(
                    "remote-failed", f"{origin(url)} answered {response.status_code}{note}"
                )
            reply = bytearray()
            async for chunk in response.aiter_raw():
                reply += chunk
                if len(reply) > max_bytes:
                    raise NoRecommendation("remote-failed", f"{origin(url)} sent over {max_bytes >> 20} MiB")
            return bytes(reply)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        cause = printable(shorten(str(error) or type(error).__name__, 200))
        raise NoRecommendation("remote-failed", f"cannot reach {origin(url)}: {cause}") from None


_NO_TRUST = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@lru_cache(maxsize=32)
def _trust(ca_bundle: str) -> ssl.SSLContext:
    """A caBundle replaces the usual roots. Loading either takes too long for the event loop."""
    if not ca_bundle:
        return httpx.create_ssl_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # Go trusts any certificate in the bundle
    try:
        context.load_verify_locations(cadata=base64.b64decode(ca_bundle).decode("ascii", "ignore"))
    except (ValueError, ssl.SSLError):
        raise NoRecommendation("invalid-policy", "caBundle must be base64 of PEM certificates") from None
    return context
