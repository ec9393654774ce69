"""An Autoscaler's tiers."""

from collections.abc import Iterator

from scalegate.decisions.kube.objects import Json
from scalegate.decisions.specs.autoscaler import Spec
from scalegate.decisions.tables import columns
from scalegate.decisions.text import counted

MAX_COLUMNS = 20
MODES = {"AUTO": "Scales", "DRY_RUN": "Only recommends sizes for", "DISABLED": "Is disabled; it would scale"}


def explain_autoscaler(obj: Json) -> Iterator[str]:
    spec = Spec.model_validate(obj["spec"])
    tiers, target = spec.tiers, f"{spec.target_ref.kind}/{spec.target_ref.name}"
    replicas = ", with {min} to {max} replicas".format_map(spec.replicas) if spec.replicas else ""
    yield f"{MODES[spec.mode]} {target} across {counted(tiers.count, 'tier')}{replicas}."
    for resource in filter(None, (metric.resource for metric in spec.metrics)):
        yield f"Aims for {resource.average_utilization}% use of {resource.name}."
    names = list(dict.fromkeys(name for tier_set in tiers.sets for name in tier_set.resources))
    names, left_out = names[:MAX_COLUMNS], names[MAX_COLUMNS:]
    rows = [(index, tier) for index, tier_set in enumerate(tiers.sets) for tier in tier_set.tiers(names)]
    yield ""
    yield from columns(
        [["TIER", "SET", *names]]
        + [
            [number, index, *(tier.get(name, "-") for name in names)]
            for number, (index, tier) in enumerate(rows, 1)
        ]
    )
    if left_out:
        yield f"({counted(len(left_out), 'more resource')} not shown)"
