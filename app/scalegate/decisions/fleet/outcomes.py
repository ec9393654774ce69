"""What a policy comes to: a size, or a reason for having none."""

from typing import Literal, NamedTuple

MAX_REPLICAS = 2**31 - 1

Reason = Literal[
    "schedule-inactive",
    "invalid-policy",
    "invalid-fleet",
    "bad-buffer-size",
    "fleet-unknown",
    "key-not-in-template",
    "key-not-in-status",
    "zero-template-capacity",
    "no-room-per-replica",
    "out-of-range",
    "host-not-allowed",
    "remote-failed",
    "no-data",
    "stale-data",
    "bad-data",
]

Limit = Literal[
    "",
    "policy-bounds",
    "min-replicas",
    "max-replicas",
    "scale-up-window",
    "scale-down-window",
    "scale-up-rate",
    "scale-down-rate",
    "failed-policy",
    "history-unavailable",
]
"""What kept a FleetPolicy's answer from being what demand asked for."""


class Recommendation(NamedTuple):
    replicas: int
    limited: bool
    """The policy's own minimum or maximum changed the answer."""


class NoRecommendation(Exception):
    """The policy has no answer, so the Fleet should be left alone."""

    def __init__(self, reason: Reason, message: str, causes: tuple["NoRecommendation", ...] = ()) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self._causes = causes
        self.idle = reason == "schedule-inactive" and not causes
        """Nothing went wrong: it is only outside the policy's hours."""

    @property
    def causes(self) -> tuple["NoRecommendation", ...]:
        """The failure of each plain policy behind this one."""
        return self._causes or (() if self.idle else (self,))

    def __str__(self) -> str:
        return self.message
