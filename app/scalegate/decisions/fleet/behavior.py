"""A HorizontalPodAutoscaler's `behavior`: how fast the size may follow what is wanted."""

from scalegate.decisions.fleet.buffers import ceil_div
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.history import BehaviorState, Change, History, Level, extend, observe, recent
from scalegate.decisions.fleet.outcomes import Limit
from scalegate.decisions.specs.fleetpolicy import Behavior, Rate, ScalingRules


def load_state(behavior: Behavior, past: History | None, fleet: Fleet, now: int) -> BehaviorState:
    """Where the history does not account for the present size, that size counts as wanted until now."""
    size, down = fleet.size, behavior.scale_down.window
    if past is None or past.expired(now):
        past = History(now, size, size)
    peaks, troughs, changes = past.state
    if peaks and (fleet.spec_replicas or 0) > max(past.current, past.desired):
        # Someone scaled it up by hand, or we did and could not record it.
        peaks = observe(peaks, size, now, down, 1)
    return BehaviorState(
        (peaks or (Level(size),)) if down else (),
        (troughs or (Level(size),)) if behavior.scale_up.window else (),
        recent(changes, size, now, behavior.longest_period),
    )


def record_wanted(behavior: Behavior, state: BehaviorState, wanted: int, now: int) -> BehaviorState:
    peaks = observe(state.peaks, wanted, now, behavior.scale_down.window, 1)
    troughs = observe(state.troughs, wanted, now, behavior.scale_up.window, -1)
    return BehaviorState(peaks, troughs, state.changes)


def record_change(
    behavior: Behavior, state: BehaviorState, size: int, replicas: int, now: int
) -> BehaviorState:
    if replicas == size or not behavior.longest_period:
        return state
    return state._replace(changes=extend(state.changes, Change(now, size, replicas)))


def count_from(
    behavior: Behavior, state: BehaviorState, fleet: Fleet, wanted: int
) -> tuple[BehaviorState, int]:
    """The size that scale-up rates start from. A Fleet set below its servers in use still has them, so
    the way back up to them starts no server, and the changes before that no longer explain its size."""
    size, rules = fleet.size, behavior.scale_up
    if wanted > size and rules.policies and rules.select_policy != "Disabled":
        in_use = min(fleet.status.in_use, fleet.status.replicas, wanted)
        if in_use > size:
            return state._replace(changes=()), in_use
    return state, size


def damp(behavior: Behavior, state: BehaviorState, size: int, wanted: int, now: int) -> tuple[int, Limit]:
    """The window comes first and the rates second, as in a HorizontalPodAutoscaler."""
    if wanted > size:
        stable = max(state.troughs[0].replicas, size) if state.troughs else wanted
        allowed = _limit_rate(behavior.scale_up, size, stable, state.changes, now)
        return (
            allowed,
            "scale-up-rate" if allowed != stable else "scale-up-window" if stable != wanted else "",
        )
    stable = min(state.peaks[0].replicas, size) if state.peaks else wanted
    allowed = _limit_rate(behavior.scale_down, size, stable, state.changes, now)
    return (
        allowed,
        "scale-down-rate" if allowed != stable else "scale-down-window" if stable != wanted else "",
    )


def _limit_rate(rules: ScalingRules, size: int, target: int, changes: tuple[Change, ...], now: int) -> int:
    """As much of the way from `size` to `target` as the rates allow."""
    if rules.select_policy == "Disabled" or target == size:
        return size
    if not rules.policies:
        return target
    sign = 1 if target > size else -1
    select = max if rules.select_policy == "Max" else min
    room = select(sign * (_furthest(rate, size, changes, now, sign) - size) for rate in rules.policies)
    return size + sign * min(max(room, 0), abs(target - size))


def _furthest(rate: Rate, size: int, changes: tuple[Change, ...], now: int, sign: int) -> int:
    """How far up (sign 1) or down (-1) the size may go, counting from its size a period ago."""
    since = now - rate.period_seconds
    start = size - sum(after - before for at, before, after in changes if at > since)
    # At least one, because a percentage of zero would never wake an idle Fleet.
    step = rate.value if rate.type == "Pods" else max(ceil_div(start * rate.value, 100), 1)
    return start + sign * step
