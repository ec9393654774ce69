"""What the marks on a cluster's nodes mean for a command: a new run, one to resume, or somebody else's."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from scalegate.decisions.drain.marks import MARK, PENDING_TAINT, Mark, Step
from scalegate.decisions.drain.pool import Choice
from scalegate.decisions.drain.records import Node
from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.text import listed

IN_PROGRESS = frozenset({Step.EVICTING, Step.RUNNING, Step.RETURNING})
_RESUMED_AT = {
    Step.SKIPPED: Step.WAITING,
    Step.RUNNING: Step.EVICTING,  # pods may have come since
    Step.FAILED: Step.EVICTING,
}


@dataclass(frozen=True, slots=True)
class Progress:
    run: str
    newest: int
    steps: dict[str, Step]
    """Where each node goes on from, in the order of their names."""
    marks: dict[str, Mark]
    """Those that an earlier process left."""

    @property
    def closing(self) -> bool:
        return Step.CLOSING in self.steps.values()

    @property
    def remaining(self) -> list[str]:
        return [] if self.closing else [name for name, step in self.steps.items() if step is not Step.DONE]


def run_of(choice: Choice, command: str | None) -> str:
    """Marks store it, so it never changes."""
    words = [sorted(set(choice.names)), choice.selector, command]
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:16]


def find_progress(nodes: Mapping[str, Node], choice: Choice, command: str | None) -> Progress:
    """Raises InputError if the choice is wrong, or if another run has one of its nodes."""
    run = run_of(choice, command)
    marks = marks_by_run(nodes).get(run, {})
    steps = {name: _RESUMED_AT.get(mark.step, mark.step) for name, mark in marks.items()}
    if not marks:
        chosen = choice.among(nodes)
        newest = int(max(nodes[name].created for name in chosen))
    else:
        newest = max(mark.newest for mark in marks.values())
        # Once a node has left `waiting`, every node of the run has been marked.
        begun = any(mark.step is not Step.WAITING for mark in marks.values())
        chosen = [] if begun else [name for name in choice.matching(nodes) if nodes[name].created <= newest]
    if taken := [name for name in chosen if name not in marks and nodes[name].mark is not None]:
        raise InputError(
            f"another drain has {listed(taken)}: run its command again to finish it, "
            "or take its marks back with --abort"
        )
    return Progress(run, newest, dict(sorted((dict.fromkeys(chosen, Step.WAITING) | steps).items())), marks)


def marks_by_run(nodes: Mapping[str, Node]) -> dict[str, dict[str, Mark]]:
    runs: dict[str, dict[str, Mark]] = {}
    for name, node in sorted(nodes.items()):
        if mark := Mark.read(node.mark):
            runs.setdefault(mark.run, {})[name] = mark
    return runs


def to_abort(nodes: Mapping[str, Node], choice: Choice, command: str | None) -> list[str]:
    """The marked nodes among those chosen. The command itself may have deleted or relabelled some."""
    own = marks_by_run(nodes).get(run_of(choice, command), {})
    chosen = sorted({*own, *choice.matching(nodes)}) or choice.among(nodes)
    marked = [name for name in chosen if nodes[name].mark is not None]
    if unread := [name for name in marked if not Mark.read(nodes[name].mark)]:
        raise InputError(
            f"this release cannot read the annotation {MARK} on {listed(unread)}: "
            f"use the release that wrote it, or kubectl annotate node NAME {MARK}-"
        )
    return marked


def node_patch(node: Node, mark: Mark | None, cordon: bool | None) -> Json:
    """A merge patch that holds only for the node as it was read.

    `cordon` None leaves the cordon alone. False lifts it only if it is the run's own.
    """
    old = Mark.read(node.mark)
    ours = bool(old and old.cordoned)
    spec: Json = {}
    if cordon and not node.cordoned:
        spec["unschedulable"], ours = True, True
    elif cordon is False and ours:
        spec["unschedulable"], ours = None, False
    taints = [taint for taint in node.taints if taint.get("key") != PENDING_TAINT["key"]]
    pending = mark is not None and mark.step is Step.WAITING
    if pending != (len(taints) < len(node.taints)):
        spec["taints"] = [*taints, PENDING_TAINT] if pending else taints or None
    annotation = replace(mark, cordoned=ours).annotation() if mark else None
    return {"metadata": {"resourceVersion": node.version, "annotations": {MARK: annotation}}, "spec": spec}
