"""A policy's type, its Chain, and the sizes of a Buffer, Counter or List.

Only the block that a policy's `type` names is examined, as in Agones; unlike in Agones, at every depth.
"""

import re
from collections.abc import Iterator

from scalegate.decisions.admission.rule import Parts, Problem, rule
from scalegate.decisions.admission.wording import repeats
from scalegate.decisions.kube.paths import Steps
from scalegate.decisions.specs.agones.buffers import Buffer, Counter, List
from scalegate.decisions.specs.agones.endpoints import Endpoint, Wasm
from scalegate.decisions.specs.agones.fields import MAX_INT32
from scalegate.decisions.specs.agones.periods import ActivePeriod, Between
from scalegate.decisions.specs.agones.policies import BLOCKS, Policy, Schedule
from scalegate.decisions.specs.fleetheadroom import Headroom
from scalegate.decisions.specs.fleetprometheus import Prometheus
from scalegate.decisions.text import quoted

_PERCENTAGE = re.compile(r"\+?0*+[1-9][0-9]?%")

PolicyPart = (
    Policy | Buffer | Counter | List | Endpoint | Wasm | Headroom | Prometheus | ActivePeriod | Between
)


def policy_parts(at: Steps, policy: Policy) -> Parts[PolicyPart]:
    yield at, policy
    at = (*at, policy.type.lower())
    match block := policy.block:
        case Buffer():
            yield at, block
        case tuple():
            for index, entry in enumerate(block):
                yield from policy_parts((*at, index), entry)
        case Schedule():
            yield (*at, "activePeriod"), block.active_period
            yield (*at, "between"), block.between
            if block.policy:
                yield from policy_parts((*at, "policy"), block.policy)
        case Wasm():
            yield at, block
            yield (*at, "from", "url"), block.from_.url
        case Endpoint() | Headroom():
            yield at, block
        case Prometheus():
            yield at, block
            yield at, block.source if block.url else None


@rule("policy/block-missing")
def type_has_its_block(policy: Policy) -> Iterator[Problem]:
    """A policy has the block that its `type` names. Inside a Schedule, a missing one crashes Agones."""
    if (name := BLOCKS.get(policy.type)) and getattr(policy, name) is None:
        yield Problem(name, f"is missing; type {policy.type} takes its settings from it")


@rule("policy/chain-empty")
def a_chain_has_entries(policy: Policy) -> Iterator[Problem]:
    """A Chain has at least one entry, and each entry has a `type`. An empty Chain crashes Agones."""
    if policy.type == "Chain" and not policy.chain:
        yield Problem(
            "chain", "is empty, which crashes Agones's controller; add an entry, or use another type"
        )
    for index, entry in enumerate(policy.entries):
        if not entry.type:
            yield Problem(("chain", index), "has no type; set one, or remove the entry")


@rule("policy/chain-id-repeated")
def entries_have_their_own_ids(policy: Policy) -> Iterator[Problem]:
    """The entries of a Chain have different ids. Two that leave `id` out clash as well."""
    for index, first, name in repeats(enumerate(entry.id for entry in policy.entries)):
        if name:
            yield Problem(
                ("chain", index, "id"), f"{quoted(name)} is also the id of chain[{first}]; rename one"
            )
        else:
            yield Problem(("chain", index), f"has no id, and nor has chain[{first}]; give each entry its own")


@rule("policy/buffer-size")
def buffer_has_a_size(buffer: Buffer | Counter | List) -> Iterator[Problem]:
    """`bufferSize` is an integer above 0, or a whole percentage from 1% to 99%."""
    size = buffer.buffer_size
    if isinstance(size, int):
        if size <= 0:
            fix = "use a count above 0, or 1% to 99%"
            if size == 0:
                fix += ". To empty a Fleet outside its Schedules, set a FleetPolicy's idleReplicas to 0"
            yield Problem("bufferSize", f"is {size or 'missing or 0'}; {fix}")
    elif not _PERCENTAGE.fullmatch(size):
        fix = "drop the quotes for a count, or add a %" if size.isdecimal() else "use 1% to 99%, or a count"
        yield Problem("bufferSize", f"{quoted(size)} is not a whole percentage below 100; {fix}")


@rule("policy/min-above-max")
def bounds_are_in_order(buffer: Buffer | Counter | List) -> Iterator[Problem]:
    """The minimum of a Buffer, Counter or List is not above its maximum."""
    if buffer.minimum > buffer.maximum:
        yield Problem(
            buffer.MINIMUM,
            f"{buffer.minimum} is above {buffer.MAXIMUM} {buffer.maximum}; lower it, or raise that",
        )


@rule("policy/bounds-below-buffer")
def bounds_leave_room_for_the_buffer(buffer: Buffer | Counter | List) -> Iterator[Problem]:
    """The maximum is at least an integer `bufferSize`. So is the minimum, unless it is 0."""
    if isinstance(size := buffer.buffer_size, int) and size > 0:
        if buffer.maximum < size:
            yield Problem(buffer.MAXIMUM, f"{buffer.maximum} is below bufferSize {size}; use {size} or more")
        if buffer.minimum and buffer.minimum < size:
            yield Problem(
                buffer.MINIMUM, f"{buffer.minimum} is below bufferSize {size}; use 0, or {size} or more"
            )


@rule("policy/percentage-without-min")
def a_percentage_has_a_floor(buffer: Buffer | Counter | List) -> Iterator[Problem]:
    """A percentage `bufferSize` comes with a minimum of at least 1."""
    if isinstance(buffer.buffer_size, str) and buffer.minimum < 1:
        yield Problem(
            buffer.MINIMUM, "must be at least 1 with a percentage, or an empty Fleet would never grow"
        )


@rule("policy/number-too-large")
def numbers_fit(buffer: Buffer | Counter | List) -> Iterator[Problem]:
    """Sizes and replica counts fit in 32 bits and capacities in 64, or Agones cannot decode the object."""
    limits = ("bufferSize", buffer.buffer_size, MAX_INT32), (buffer.MAXIMUM, buffer.maximum, buffer.BOUNDS[1])
    for name, value, limit in limits:
        if isinstance(value, int) and value > limit:
            yield Problem(name, f"{value} is too large; use at most {limit}")


@rule("policy/key-empty", "warning")
def capacity_has_a_key(capacity: Counter | List) -> Iterator[Problem]:
    """A Counter or List has a `key`."""
    if not capacity.key:
        yield Problem("key", "is empty; name a counter or list of the Fleet's template, or every sync fails")


@rule("policy/block-unused", "warning")
def blocks_are_used(policy: Policy) -> Iterator[Problem]:
    """A policy has no block that its `type` does not use."""
    used, given = policy.type, policy.model_fields_set
    for owner, name in BLOCKS.items():
        if name in given and owner != used and getattr(policy, name) and used in BLOCKS:
            yield Problem(name, f"is ignored, because type is {used}; remove it, or use type {owner}")


@rule("policy/chain-unreachable", "warning")
def entries_can_be_reached(policy: Policy) -> Iterator[Problem]:
    """No Chain entry follows one that always answers, such as a plain Buffer."""
    for index, entry in enumerate(policy.entries[:-1]):
        if entry.always_answers:
            yield Problem(
                ("chain", index + 1),
                f"is never reached, because chain[{index}] always answers; put that one last",
            )
            return
