"""A pod's entry in the roster: its zone, shard and owner."""

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.membership import EVERYWHERE, Seat
from scalegate.decisions.eviction.owners import STATEFULSET
from scalegate.decisions.eviction.records import POD_NAME, Pod, split_name
from scalegate.decisions.eviction.topology.nodes import Nodes
from scalegate.decisions.eviction.topology.roster import UID_END, Entry

UNZONED = "<none>"
"""The zone of a pod that has none, where only shards matter."""


def is_live(pod: Pod) -> bool:
    """Scheduled and not finished, whether or not it is Ready."""
    return not pod.finished and (bool(pod.node) or pod.phase == "Running")


def entry_for(budget: Budget, pod: Pod, nodes: Nodes, last: Entry | None) -> Entry:
    """Its last entry supplies the zone if its node is unknown, and the owner if it is orphaned."""
    labels, uid = pod.labels, pod.uid[UID_END:] or "-"
    last = last if last and last.uid == uid else None
    if budget.pod_label:
        zone = labels.get(budget.pod_label, "")
    elif (node := nodes.get(pod.node)) is not None:
        zone = node.label(budget.node_label)
    else:
        zone = last.seat.zone if last else ""
    seat = Seat(zone, zone)
    if budget.partitioned:
        values = [labels.get(key) for key in budget.partition_labels]
        seat = Seat(zone or UNZONED, EVERYWHERE if None in values else "/".join(v or "-" for v in values))
    owner = pod.controller or (last.owner if last else "")
    if not owner and POD_NAME in labels:
        owner = STATEFULSET + split_name(pod.name)[0]
    entry = Entry(uid, seat, owner)
    return last if last == entry else entry


def completed(own: Entry | None, stored: Entry | None) -> Entry | None:
    """An entry that we have just made, with what only the stored one for the same pod can say."""
    if not (own and stored and own.uid == stored.uid):
        return own or stored
    zone = stored.seat.zone if own.seat.zone in ("", UNZONED) else own.seat.zone
    return Entry(own.uid, Seat(zone, own.seat.scope or stored.seat.scope), own.owner or stored.owner)
