"""The look at a cluster that `status` and `explain` share."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

import click

from scalegate.cli import connection
from scalegate.cli.timers import TIMER_FLAGS
from scalegate.cluster.api import Api
from scalegate.cluster.evictions.budgets import Budgets
from scalegate.cluster.source import ClusterError, Source
from scalegate.decisions.errors import InputError
from scalegate.decisions.eviction.timers import Timers

FLAGS = [
    click.Option(["-n", "--namespace"], metavar="NAME", help="By default, the kubeconfig context's."),
    *connection.FLAGS,
    *TIMER_FLAGS,
]


@dataclass(frozen=True)
class View:
    namespace: str | None
    kubeconfig: str | None
    context: str | None
    snapshot: str | None
    settle_seconds: int
    claim_seconds: int

    @asynccontextmanager
    async def source(self) -> AsyncIterator[Source]:
        async with aclosing(connection.connect(self.kubeconfig, self.context, self.snapshot)) as source:
            try:
                yield source
            except ClusterError as error:
                raise InputError(f"cannot read the cluster: {error}") from None

    def namespace_in(self, source: Source) -> str | None:
        """A snapshot has no current namespace."""
        return self.namespace or (source.credentials.namespace if isinstance(source, Api) else None)

    async def budgets(self, source: Source, namespace: str | None) -> Budgets:
        timers = Timers(expiry=self.claim_seconds, settle=self.settle_seconds)
        budgets = Budgets(source, timers, namespace=namespace)
        await budgets.load()
        return budgets
