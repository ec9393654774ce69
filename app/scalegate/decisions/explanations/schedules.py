"""A fleet policy in words, with each Schedule's next windows."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import islice

from scalegate.decisions.fleet.windows import LEAD, Timetable
from scalegate.decisions.kube.objects import Json, dig

WINDOWS = 5


def explain_fleet_autoscaler(obj: Json, now: datetime) -> Iterator[str]:
    seconds = dig(obj, "spec", "sync", "fixedInterval", "seconds") or 30
    yield f"Sizes the Fleet {obj['spec']['fleetName']} every {seconds}s."
    yield from _policy(obj["spec"]["policy"], now)


def explain_fleet_policy(obj: Json, now: datetime) -> Iterator[str]:
    spec = obj["spec"]
    yield "Answers with the largest of:"
    for index, policy in enumerate(spec["policies"]):
        yield from _nested(f"policies[{index}]", policy, now)
    if spec.get("idleReplicas") is not None:
        yield f"While every policy is inactive, the answer is {spec['idleReplicas']}."
    if spec.get("minReplicas"):
        yield f"The answer is at least {spec['minReplicas']}."
    if spec.get("maxReplicas") is not None:
        yield f"The answer is at most {spec['maxReplicas']}."
    if spec.get("behavior"):
        yield "Its behavior damps the changes; `scalegate simulate` shows how much."


def _nested(label: str, policy: Json, now: datetime) -> Iterator[str]:
    first, *rest = _policy(policy, now)
    yield f"  {label}: {first}"
    yield from (f"  {line}" for line in rest)


def _policy(policy: Json, now: datetime) -> Iterator[str]:
    kind = policy["type"]
    block = policy[kind.lower()]
    match kind:
        case "Buffer":
            bounds = f"{block.get('minReplicas') or 0} to {block['maxReplicas']} replicas"
            yield f"Buffer, which keeps {block['bufferSize']} spare, within {bounds}"
        case "Counter" | "List":
            bounds = f"a capacity of {block.get('minCapacity') or 0} to {block['maxCapacity']}"
            yield f"{kind}, which keeps {block['bufferSize']} of {block.get('key')} free, within {bounds}"
        case "Webhook":
            yield f"Webhook, which asks {_address(block)}"
        case "Wasm":
            yield f"Wasm, which runs the module at {_address(block['from']['url'])}"
        case "Chain":
            yield "Chain, in which the first entry to answer wins"
            for index, entry in enumerate(block):
                yield from _nested(entry.get("id") or f"chain[{index}]", entry, now)
        case "Schedule":
            timetable = Timetable.parse(block)
            yield f"Schedule, {'active' if timetable.active(now) else 'inactive'} now"
            yield from _nested("while active", block["policy"], now)
            yield from (f"  {line}" for line in _windows(timetable, now))


def _address(endpoint: Json) -> str:
    if service := endpoint.get("service"):
        return f"the Service {service.get('namespace') or 'default'}/{service['name']}"
    return str(endpoint["url"])


def _windows(timetable: Timetable, now: datetime) -> Iterator[str]:
    if not (windows := list(islice(timetable.windows(now), WINDOWS))):
        yield "no window is to come"
        return
    early = f", each opening {LEAD.seconds}s before its cron fires" if len(windows) > 1 else ""
    yield f"next windows in {timetable.zone}{early}:"
    for opens, closes in windows:
        yield f"  {_clock(opens, timetable.zone) or 'now'} to {_clock(closes, timetable.zone) or 'no end'}"


def _clock(moment: datetime | None, zone: tzinfo) -> str | None:
    try:
        return f"{moment.astimezone(zone):%a %Y-%m-%d %H:%M:%S %Z}" if moment else None
    except OverflowError:  # the years 1 and 9999, which stand for "always"
        return None
