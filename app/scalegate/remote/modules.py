"""Downloading Wasm modules, and keeping them."""

import asyncio
import hashlib
import time
from weakref import WeakValueDictionary

import httpx

from scalegate.decisions.fleet.calls import Endpoint, Wasm
from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.remote.fetch import fetch
from scalegate.remote.hosts import origin
from scalegate.remote.workers import IDLE_SECONDS, Module

MAX_MODULE_BYTES = 16 << 20
CACHE_BYTES = 32 << 20
UNPINNED_SECONDS = 300
"""A module without a `hash` may be replaced at its URL, so it is downloaded again this often."""


class Modules:
    def __init__(self) -> None:
        self._cache: dict[tuple[Endpoint, str], tuple[Module, float]] = {}
        """With the time when each expires, least recently used first."""
        self._downloads: WeakValueDictionary[tuple[Endpoint, str], asyncio.Lock] = WeakValueDictionary()

    async def get(self, policy: Wasm, url: httpx.URL) -> Module:
        key = policy.source, policy.hash
        async with self._downloads.setdefault(key, asyncio.Lock()):
            module, expires = self._cache.pop(key, (None, 0.0))
            if module is None or expires <= time.monotonic():
                module, expires = await _download(policy, url), time.monotonic() + UNPINNED_SECONDS
            self._cache[key] = module, time.monotonic() + IDLE_SECONDS if policy.hash else expires
            while sum(len(kept.data) for kept, _ in self._cache.values()) > CACHE_BYTES:
                del self._cache[next(iter(self._cache))]
            return module

    def expire(self) -> None:
        self._cache = {key: entry for key, entry in self._cache.items() if entry[1] > time.monotonic()}


async def _download(policy: Wasm, url: httpx.URL) -> Module:
    data = await fetch(url, policy.source.ca_bundle, MAX_MODULE_BYTES)
    digest = (await asyncio.to_thread(hashlib.sha256, data)).hexdigest()
    if policy.hash and policy.hash != digest:
        message = f"the module from {origin(url)} has the SHA-256 {digest}, which is not the policy's hash"
        raise NoRecommendation("remote-failed", message)
    return Module(digest, data)
