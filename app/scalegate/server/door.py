"""What the server asks of each of its parts."""

from typing import Protocol

from fastapi import APIRouter


class Service(Protocol):
    def ready(self) -> bool:
        """It knows enough to answer."""

    async def run(self) -> None:
        """Its background work, until cancelled. It may return early; raising stops the server."""


class Door(Service, Protocol):
    @property
    def router(self) -> APIRouter: ...
