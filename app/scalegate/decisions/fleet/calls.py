"""The policies that need the outside world. A decision only says whom to ask, and is handed the answers."""

from collections.abc import Mapping

from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.specs.agones.endpoints import Endpoint, Wasm
from scalegate.decisions.specs.fleetprometheus import Prometheus

Call = Endpoint | Wasm | Prometheus
Answer = float | NoRecommendation | None
"""What a call came back with: replicas, or a query's value. None is `scale: false`."""
Answers = Mapping[Call, Answer]


class CallsNeeded(Exception):
    """A decision needs these calls made. Make them, then ask for it again with their answers."""

    def __init__(self, *calls: Call) -> None:
        super().__init__(*calls)
        self.calls = calls
