from tests.objects.manifests import manifest
from tests.unit.kinds.cases import Case, Update


def instance(group, machine=None):
    return manifest("Instance", {"autoscalingGroup": group}, status=machine and {"ec2InstanceID": machine})


def moved(machine):
    return Update(instance("a", machine), instance("b", machine))


GROUP = "spec.autoscalingGroup"
CASES = [
    Case("instance/group-name", instance(""), instance("a"), GROUP, "is empty"),
    Case("instance/group-name", instance("a" * 256), instance("a" * 255), GROUP, "256 characters"),
    Case(
        "instance/group-name", manifest("Instance", None), instance("a"), GROUP, "name an Auto Scaling group"
    ),
    Case("instance/group-changed", moved("i-0abc"), moved(None), GROUP, '"i-0abc" stays in "a"'),
]
