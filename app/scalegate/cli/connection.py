"""The flags that choose between a live cluster and a snapshot."""

import click

from scalegate.cluster.api import Api
from scalegate.cluster.credentials import load_credentials
from scalegate.cluster.snapshot import Snapshot
from scalegate.cluster.source import Source
from scalegate.decisions.errors import InputError
from scalegate.manifests.snapshots import read_snapshot

CLUSTER_FLAGS = [
    click.Option(
        ["--kubeconfig"], metavar="FILE", help="The cluster. By default, the one kubectl would use."
    ),
    click.Option(["--context"], metavar="NAME", help="The kubeconfig context to use."),
]
FLAGS = [
    *CLUSTER_FLAGS,
    click.Option(["--snapshot"], metavar="FILE", help="Read `kubectl get -o yaml` output, not a cluster."),
]


def connect(kubeconfig: str | None, context: str | None, snapshot: str | None = None) -> Source:
    if snapshot is None:
        return Api(load_credentials(kubeconfig, context))
    if kubeconfig or context:
        raise InputError("--snapshot replaces the cluster; leave out --kubeconfig and --context")
    return Snapshot(read_snapshot(snapshot))
