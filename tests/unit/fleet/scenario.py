"""Policies and Fleets in few words."""

from datetime import UTC, datetime, timedelta

from scalegate.decisions.fleet.decision import FleetPolicy
from scalegate.decisions.fleet.fleets import Fleet, Status
from scalegate.decisions.fleet.history import History

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


def buffer(size, low=0, high=1000):
    return {"type": "Buffer", "buffer": {"bufferSize": size, "minReplicas": low, "maxReplicas": high}}


def counter(size, low=0, high=100_000, kind="Counter"):
    return {
        "type": kind,
        kind.lower(): {"key": "players", "bufferSize": size, "minCapacity": low, "maxCapacity": high},
    }


def schedule(policy, cron, duration, zone="UTC"):
    period = {"startCron": cron, "duration": duration, "timezone": zone}
    return {"type": "Schedule", "schedule": {"activePeriod": period, "policy": policy}}


def at_night(policy):
    return schedule(policy, "0 1 * * *", "2h")


def chain(**entries):
    return {"type": "Chain", "chain": [{"id": name, **entry} for name, entry in entries.items()]}


def webhook(url, **more):
    return {"type": "Webhook", "webhook": {"url": url, **more}}


def wasm(url, **more):
    return {"type": "Wasm", "wasm": {"from": {"url": {"url": url}}, **more}}


def policy_of(*policies, **spec):
    return FleetPolicy.read({"policies": list(policies), **spec})


def fleet_of(size, allocated=0, surge=0):
    return Fleet(Status.read({"replicas": size + surge, "allocatedReplicas": allocated}, "status"), size)


def slow_down(seconds):
    return {"scaleDown": {"stabilizationWindowSeconds": seconds}}


def through_storage(history):
    return History.read({key: value for key, value in history.as_patch().items() if value is not None})


class Game:
    """A Fleet whose every answer is applied. Its history goes through the stored form between syncs."""

    def __init__(self, *policies, size=10, now=NOON, **spec):
        self.policy = policy_of(*(policies or [buffer(0)]), **spec)
        self.size, self.now, self.history, self.writes = size, now, None, 0

    def sync(self, allocated, after=30, surge=0, applied=True):
        self.now += timedelta(seconds=after)
        fleet = self.policy.recall(fleet_of(self.size, allocated, surge), self.history)
        want = self.policy.want(fleet, self.now, {})
        replicas, self.limit, history = self.policy.decide(
            want, fleet, self.history, int(self.now.timestamp())
        )
        self.decided = history
        if history.supersedes(self.history):
            self.history, self.writes = through_storage(history), self.writes + 1
        self.size = replicas if applied else self.size
        return replicas

    def syncs(self, *demands, **how):
        return [self.sync(demand, **how) for demand in demands]
