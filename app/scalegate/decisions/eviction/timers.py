"""The three timers that close the gaps that claims leave."""

from dataclasses import dataclass

from scalegate.decisions.eviction.records import Claim, Pod

CLOCK_SKEW = 20
"""How far clocks may disagree, in seconds."""


@dataclass(frozen=True, slots=True)
class Timers:
    expiry: float = 120
    """A claim outlives the 34 s for which the API server may hold an allowed request, and then the skew."""
    renewal: float = 60
    rest: float = 30
    """Another webhook may keep refusing a pod that we allow. Its retries renew the claim for `renewal`
    seconds; then it waits until `rest` after the expiry, so that the other zones get a turn."""
    settle: float = 40
    """`kubectl drain` sends no UID, so a slow eviction can land on the next pod of the same name."""
    skew: float = 0
    """How much later than its timestamp a pod may really have been created."""

    def claim_ends(self, pod: Pod) -> float:
        return pod.claimed + self.expiry if pod.claim else 0

    def settles(self, pod: Pod) -> float:
        return pod.born + self.settle if self.settle else 0

    def rests_until(self, pod: Pod) -> float:
        renewed_out = pod.claim and pod.claim.at - pod.claim.first >= self.renewal
        return self.claim_ends(pod) + self.rest if renewed_out else 0

    def next_claim(self, pod: Pod, token: str, now: float) -> Claim:
        if pod.claim and now < self.claim_ends(pod) + self.rest:
            return Claim(token, now, min(pod.claim.first, now))
        return Claim(token, now, now)
