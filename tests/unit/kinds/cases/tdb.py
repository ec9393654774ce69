from scalegate.decisions.admission.rules import TOPOLOGY_BUDGET
from tests.objects.manifests import manifest
from tests.unit.kinds.cases import CONTEXT, Case


def budget(name="store", annotations=None, **spec):
    return manifest(
        "tdb", {"selector": {"matchLabels": {"app": "store"}}} | spec, name, annotations=annotations
    )


def where(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


def selecting(*term):
    return budget(selector=where(*term))


TERM, RACK = "spec.selector.matchExpressions[0]", {"podLabel": "rack"}
CASES = [
    Case("tdb/no-selector", lambda: TOPOLOGY_BUDGET.findings(manifest("tdb", {}), None, CONTEXT), budget(),
         "spec.selector", "missing"),
    Case("tdb/two-zone-labels", budget(zone=RACK | {"nodeLabel": "a"}), budget(zone=RACK | {"nodeLabel": ""}),
         "spec.zone", "remove one"),
    Case("tdb/amount", budget(maxUnavailable="2"), budget(maxUnavailable=2), "spec.maxUnavailable", "quotes"),
    Case("tdb/amount", budget(maxUnavailable="101%"), budget(maxUnavailable="100%"),
         "spec.maxUnavailable", "up to 100%"),
    Case("tdb/amount", budget(minAvailable=-1), budget(minAvailable=0), "spec.minAvailable", "-1"),
    Case("tdb/percentage-with-partitions",
         budget(partitionLabels=["shard"], maxUnavailable="50%"),
         budget(partitionLabels=["shard"], minAvailable="50%"),
         "spec.maxUnavailable", "use a count"),
    Case("tdb/label", budget(selector={"matchLabels": {"a": "b c"}}),
         budget(selector={"matchLabels": {"a": ""}}),
         "spec.selector.matchLabels[a]", "label value"),
    Case("tdb/label", selecting("", "Exists"), selecting("a", "Exists"), f"{TERM}.key", "label key"),
    Case("tdb/label", selecting("a", "In", "b", "c,d"), selecting("a", "In", "b", ""),
         f"{TERM}.values[1]", "label value"),
    Case("tdb/label", budget(zone={"nodeLabel": "zone=a"}), budget(zone={"nodeLabel": "example.com/zone"}),
         "spec.zone.nodeLabel", "label key"),
    Case("tdb/label", budget(partitionLabels=["a,b"]), budget(partitionLabels=["a", "b"]),
         "spec.partitionLabels[0]", "label key"),
    Case("tdb/expression", selecting("a", "NotIn"), selecting("a", "NotIn", "b"),
         f"{TERM}.values", "one value"),
    Case("tdb/expression", selecting("a", "Exists", "b"), selecting("a", "DoesNotExist"),
         f"{TERM}.values", "remove it"),
    Case("tdb/zero-allowance", budget(maxUnavailable="0%"), budget(maxUnavailable="1%"),
         "spec.maxUnavailable", "drains wait"),
    Case("tdb/floor-too-high", budget(minAvailable="100%"), budget(minAvailable="99%"),
         "spec.minAvailable", "lower it"),
    Case("tdb/floor-too-high", budget(minAvailable=3, replicas=3), budget(minAvailable=2, replicas=3),
         "spec.minAvailable", "at most 2"),
    Case("tdb/floor-too-high", budget(minAvailable="67%", replicas=3), budget(minAvailable="66%", replicas=3),
         "spec.minAvailable", "67% of 3"),
    Case("tdb/selector-empty", budget(selector={}), selecting("a", "Exists"), "spec.selector", "every pod"),
    Case("tdb/partition-label", budget(zone=RACK, partitionLabels=["rack"]), budget(partitionLabels=["rack"]),
         "spec.partitionLabels[0]", "all copies may go"),
    Case("tdb/annotation", budget(annotations={"scalegate.io/mode": "observe"}), budget(mode="Observe"),
         "metadata.annotations[scalegate.io/mode]", "spec.mode"),
]  # fmt: skip
