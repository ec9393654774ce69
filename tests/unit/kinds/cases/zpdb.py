from scalegate.decisions.admission.budgets import coverage_findings
from scalegate.decisions.admission.rules import BUDGET
from tests.objects.manifests import manifest
from tests.objects.zpdb import PARTITION, budget, zones
from tests.unit.kinds.cases import CONTEXT, Case


def annotated(key, value):
    return budget(annotations={f"scalegate.io/{key}": value})


def covered(answer):
    return lambda: coverage_findings(BUDGET, "mimir", answer, CONTEXT)


REGEX, DELAY, LABELS = (
    "spec.podNamePartitionRegex",
    "spec.crossZoneEvictionDelay",
    "spec.selector.matchLabels",
)
STORE = budget(name="store", labels={"rollout-group": "store"})
CASES = [
    Case("zpdb/no-selector", manifest("zpdb", None), budget(), "spec.selector", "missing"),
    Case("zpdb/both-maxima",
         budget(maxUnavailable=1, maxUnavailablePercentage=10), budget(maxUnavailablePercentage=10),
         "spec.maxUnavailablePercentage", "conflicts"),
    Case("zpdb/percentage-with-regex",
         budget(PARTITION, maxUnavailablePercentage=10), budget("", maxUnavailablePercentage=10),
         "spec.maxUnavailablePercentage", "10%"),
    Case("zpdb/regex", budget("(?<=-)([0-9]+)"), budget(r"\pL+-(\d+)"), REGEX, "write it like"),
    Case("zpdb/regex", budget("a)(b"), budget("(a+)+$"), REGEX, "write it like"),
    Case("zpdb/regex-captures-nothing", budget("a-(?:[0-9]+)"), budget("a-(?P<n>[0-9]+)"),
         REGEX, "parentheses"),
    Case("zpdb/regex-group", budget("(a)-(b)"), budget("(a)-(b)", group=2),
         "spec.podNameRegexGroup", "from 1 to 2"),
    Case("zpdb/regex-group", budget(PARTITION, group=2), budget(PARTITION, group=1),
         "spec.podNameRegexGroup", "no group 2"),
    Case("zpdb/delay", budget(PARTITION, delay="1d"), budget(PARTITION, delay=""), DELAY, "1d"),
    Case("zpdb/delay", budget(PARTITION, delay="-1s"), budget(PARTITION, delay="1s"), DELAY, "negative"),
    Case("zpdb/delay-without-regex", budget(delay="1m"), budget(delay="0s"), DELAY, "only to partitions"),
    Case("zpdb/label", budget(labels={"a b": "c"}), budget(labels={"example.com/a": ""}),
         f"{LABELS}[a b]", "label key"),
    Case("zpdb/label", budget(labels={"a": "x" * 64}), budget(labels={"a": "x" * 63}),
         f"{LABELS}[a]", "label value"),
    Case("zpdb/annotation", annotated("mode", "audit"), annotated("mode", "observe"),
         "metadata.annotations[scalegate.io/mode]", '"observe"'),
    Case("zpdb/annotation", annotated("guard-deletes", "yes"), annotated("guard-deletes", "false"),
         "metadata.annotations[scalegate.io/guard-deletes]", '"true"'),
    Case("zpdb/annotation-unknown", annotated("guard-delete", "true"), annotated("guard-deletes", "true"),
         "metadata.annotations[scalegate.io/guard-delete]", "scalegate.io/guard-deletes?"),
    Case("zpdb/zero-allowance", budget(maxUnavailable=0), budget(maxUnavailable=1),
         "spec.maxUnavailable", "drains wait"),
    Case("zpdb/zero-allowance", budget(PARTITION, maxUnavailablePercentage=0), budget(),
         "spec.maxUnavailablePercentage", "every eviction"),
    Case("zpdb/selector-empty", budget(labels={}), budget(), LABELS, "every pod"),
    Case("zpdb/delay-long", budget(PARTITION, delay="15m"), budget(PARTITION, delay="14m59s"), DELAY, "EKS"),
    Case("zpdb/too-few-zones", [budget(), *zones("a")], [budget(), *zones("ab")],
         "spec.selector", 'only "ingester-zone-a"'),
    Case("zpdb/too-few-zones", [budget(), *zones("ab", "store")], [budget()],
         "spec.selector", "no StatefulSet"),
    Case("zpdb/overlap",
         [budget(), budget(name="again"), *zones("ab")],
         [budget(), STORE, *zones("ab"), *zones("ab", "store")],
         "spec.selector", '"ingester-zone-a-0" with the budget "again"'),
    Case("zpdb/regex-misses-pods",
         [budget("ingester-zone-.-([0-9])"), *zones("ab")], [budget(PARTITION), *zones("ab")],
         REGEX, '"ingester-zone-a-11"'),
    Case("zpdb/namespace-not-covered", covered(False), covered(None),
         "metadata.namespace", "scalegate.io/guard=true"),
]  # fmt: skip
