"""One Agones policy on plain JSON: the library's entry point."""

from collections.abc import Sequence
from datetime import datetime

from scalegate.decisions.fleet.calls import Call, CallsNeeded
from scalegate.decisions.fleet.fleets import Fleet, Status, Usage, read_usage
from scalegate.decisions.fleet.outcomes import NoRecommendation, Recommendation
from scalegate.decisions.fleet.policies import propose, read_policy
from scalegate.decisions.kube.objects import Json


def recommend(
    policy: Json,
    status: Json,
    *,
    now: datetime,
    template: Json | None = None,
    game_servers: Sequence[Sequence[int] | None] | None = None,
) -> Recommendation:
    """The size that Agones would give a Fleet with this `status`. Raises NoRecommendation.

    Counter and List policies may need `template`, one server's `counters` or `lists`, and `game_servers`,
    a `[count, capacity]` for each in the order of their removal (None for one that lacks the key).
    The library calls no one, so Webhook and Wasm policies fail, and a Chain passes over them.
    """
    servers = [None if server is None else Usage(*server) for server in game_servers or ()]
    fleet = Fleet(
        Status.read(status, "status"),
        template=None if template is None else read_usage(template, "template"),
        removable=None if game_servers is None else lambda _: servers,
    )
    parsed = read_policy(policy, "policy")
    try:
        proposal = propose(parsed, fleet, now, {})
    except CallsNeeded:
        refusal = NoRecommendation("host-not-allowed", "only the server runs Webhook and Wasm policies")
        answers = {leaf.block: refusal for leaf in parsed.leaves() if isinstance(leaf.block, Call)}
        proposal = propose(parsed, fleet, now, answers)
    return Recommendation(proposal.replicas, proposal.limited)
