"""`scalegate explain pod/NAME` and `node/NAME`: can it go now, and if not, what would let it."""

import time
from collections.abc import Iterator

import click

from scalegate.cli.view import View
from scalegate.cluster.resources import NODES, PODS
from scalegate.cluster.source import Source, list_all
from scalegate.decisions.errors import InputError
from scalegate.decisions.eviction.decide import decide
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.records import Pod
from scalegate.decisions.eviction.verdict import Eviction, Verdict
from scalegate.decisions.kube.objects import dig
from scalegate.decisions.text import printable
from scalegate.manifests.snapshots import namespace_of


async def explain_pod(view: View, name: str) -> bool:
    async with view.source() as source:
        namespace = view.namespace_in(source) or namespace_of(name, await list_all(source, PODS))
        if (obj := await source.get(PODS, namespace, name)) is None:
            raise InputError(f"there is no pod {name} in namespace {namespace}; choose another with -n")
        guard = (await view.budgets(source, namespace)).guards.get(namespace)
    if guard is None:
        _say(f"pod {namespace}/{name} can go now: its namespace has no budget")
        return True
    now = time.time()
    verdict = decide(guard.ledger, Eviction(name), guard.ledger.dated(Pod.parse(obj), now), now)
    _say(*_account(guard.ledger, name, verdict))
    return verdict.allowed


async def explain_node(view: View, name: str) -> bool:
    async with view.source() as source:
        ledgers = [guard.ledger for guard in (await view.budgets(source, view.namespace)).guards.values()]
        now = time.time()
        verdicts = [(ledger, *each) for ledger in ledgers for each in _in_turn(ledger, name, now)]
        if not verdicts and not await _exists(source, view, name):
            raise InputError(f"there is no node {name}")
    blocked = sum(not verdict.allowed for _, _, verdict, _ in verdicts)
    if blocked:
        _say(f"node {name} cannot be drained now: {blocked} of its {len(verdicts)} guarded pods cannot go")
    elif any(after for *_, after in verdicts):
        _say(f"node {name} can be drained now, but its pods must go in turn")
    else:
        _say(f"node {name} can be drained now" + ("" if verdicts else ": no budget selects a pod on it"))
    for ledger, pod, verdict, after in verdicts:
        turn = [f"pod {ledger.namespace}/{pod} can go once the replacement of {', '.join(after)} has settled"]
        _say(*(f"  {line}" for line in (turn if after else _account(ledger, pod, verdict))))
    return not blocked


def _in_turn(ledger: Ledger, node: str, now: float) -> Iterator[tuple[str, Verdict, list[str]]]:
    """Each guarded pod of a node, its verdict, and the pods of the same drain that it would wait for."""
    leaving: list[str] = []
    for pod in sorted((pod for pod in ledger.pods.values() if pod.node == node), key=lambda pod: pod.name):
        alone = decide(ledger, Eviction(pod.name), pod, now)
        together = decide(ledger, Eviction(pod.name), pod, now, leaving)
        leaving += [pod.name] if together.needs_claim else []
        if alone.reason != "unguarded":
            yield pod.name, alone, together.blockers if alone.allowed else []


async def _exists(source: Source, view: View, node: str) -> bool:
    pods = await list_all(source, PODS) if view.snapshot else []  # few snapshots hold Nodes
    return any(dig(pod, "spec", "nodeName") == node for pod in pods) or bool(
        await source.get(NODES, None, node)
    )


def _account(ledger: Ledger, name: str, verdict: Verdict) -> Iterator[str]:
    pod = f"pod {ledger.namespace}/{name}"
    if verdict.allowed:
        yield f"{pod} can go now: {verdict.message}"
        yield from (f"  if enforced: {refusal.explanation}" for refusal in verdict.observed)
    else:
        yield f"{pod} cannot go now"
        yield f"  why: {verdict.message}"
        yield f"  to unblock it: {verdict.remedy}"


def _say(*lines: str) -> None:
    click.echo("\n".join(map(printable, lines)))
