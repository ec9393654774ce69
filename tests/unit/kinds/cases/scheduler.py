from tests.objects.scheduler import operation, scheduler, up
from tests.unit.kinds.cases import Case


def window(seconds, *policies):
    return scheduler(scaleUpRules={"stabilizationWindowSeconds": seconds, "policies": list(policies) or None})


GROUP, UP = "spec.autoscalingGroup", "spec.scaleUpRules.policies[0]"
SUM = operation("Ready", "plus", 1)
CASES = [
    Case("scheduler/no-trigger", scheduler(trigger=None), scheduler(), "spec.trigger", "ClusterAutoscaler"),
    Case("scheduler/name-too-long", scheduler(name="a" * 64), scheduler(name="a" * 63),
         "metadata.name", "64"),
    Case("scheduler/both-forms", scheduler(targets=["b"]), scheduler(target="", targets=["b"]),
         f"{GROUP}Target", '"spot"'),
    Case("scheduler/both-forms", scheduler(fallbacks=["b"]), scheduler(fallback=None, fallbacks=["b"]),
         f"{GROUP}Fallback", "Fallbacks"),
    Case("scheduler/no-group", scheduler(target=""), scheduler(), f"{GROUP}Target", "missing"),
    Case("scheduler/no-group", scheduler(fallback=None), scheduler(), f"{GROUP}Fallback", "missing"),
    Case("scheduler/group-name", scheduler(target=None, targets=["a", ""]), scheduler(target="a" * 255),
         f"{GROUP}Targets[1]", "empty"),
    Case("scheduler/group-repeated",
         scheduler(target=None, targets=["a", "a"]), scheduler(target=None, targets=["a", "b"]),
         f"{GROUP}Targets[1]", "twice"),
    Case("scheduler/target-is-fallback", scheduler(fallback="spot"), scheduler(),
         f"{GROUP}Fallback", "also a target"),
    Case("scheduler/no-policies", window(60), window(0), "spec.scaleUpRules.policies", "add a policy"),
    Case("scheduler/negative-seconds", window(-1, up()), window(0, up()),
         "spec.scaleUpRules.stabilizationWindowSeconds", "-1"),
    Case("scheduler/negative-seconds", scheduler(up(periodSeconds=-5)), scheduler(up(periodSeconds=0)),
         f"{UP}.periodSeconds", "-5"),
    Case("scheduler/division-by-zero",
         scheduler(up(replicas=("Ready", "divide", 0))), scheduler(up(replicas=(0, "divide", "Ready"))),
         f"{UP}.replicas.operation.rightOperand", "by 0"),
    Case("scheduler/int-ignored", scheduler(up({"int": 2, "field": "Ready"})), scheduler(up(2)),
         f"{UP}.leftOperand.int", "because field"),
    Case("scheduler/int-ignored",
         scheduler(up(replicas={"int": 2, "operation": SUM})), scheduler(up(replicas={"operation": SUM})),
         f"{UP}.replicas.int", "because operation"),
    Case("scheduler/no-value", scheduler(up(right={})), scheduler(up(right=0)),
         f"{UP}.rightOperand", "so it is 0"),
    Case("scheduler/negative-replicas", scheduler(up(replicas=-1)), scheduler(up(replicas=1)),
         f"{UP}.replicas.int", "-1"),
    Case("scheduler/constant-condition", scheduler(up(1, "equal", 2)), scheduler(up(1, "equal", "Ready")),
         UP, "compares 1 with 2"),
    Case("scheduler/long-not-started", scheduler(up("LongNotStarted")), scheduler(up("NotStarted")),
         f"{UP}.leftOperand.field", "always 0"),
    Case("scheduler/up-equals-down",
         scheduler(up(), down=[operation("CloudProviderTarget", "greaterThan", "Ready")]),
         scheduler(up(), down=[operation("Ready", "greaterThan", "CloudProviderTarget")]),
         "spec.scaleDownRules.policies[0]", "scaleUpRules.policies[0]"),
]  # fmt: skip
