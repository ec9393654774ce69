"""TopologyDisruptionBudgets under the chart's own rights, on a cluster with no other budget CRD."""

import re

import pytest
import yaml
from click.testing import CliRunner

from scalegate.cli.main import scalegate
from tests.e2e.chart.release import REPLICA_ADDRESSES, empty_cluster
from tests.e2e.chart.workloads import GUARDED, database, drain, renew_lease, try_evicting
from tests.rig.processes import wait_for
from tests.rig.zones import LABELS

ADDRESS = REPLICA_ADDRESSES[0]
SHARDS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shards.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Shard, plural: shards}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    with empty_cluster(tmp_path_factory.mktemp("topology")) as release:
        release.install()
        release.start(ADDRESS)
        release.report_ready(2)
        yield release


@pytest.fixture
def namespace(release):
    yield (namespace := database(release.cluster, GUARDED))
    release.cluster.kubectl("delete", "tdb", "--all", f"--namespace={namespace}")


def topology_budget(**spec):
    head = {"apiVersion": "scalegate.io/v1alpha1", "kind": "TopologyDisruptionBudget"}
    return head | {"metadata": {"name": "db"}, "spec": {"selector": {"matchLabels": LABELS}} | spec}


def doctor_says(release, pattern):
    return wait_for(lambda: re.search(pattern, release.doctor().output, re.MULTILINE), every=0.5)


def stored(release, namespace):
    path = f"/apis/scalegate.io/v1alpha1/namespaces/{namespace}/topologydisruptionbudgets/db"
    return release.get(path).get("status", {})


def test_a_budget_is_validated_enforced_and_shown_with_no_right_missing(release, namespace):
    cluster = release.cluster
    assert (
        "maxUnavailable"
        in cluster.apply(topology_budget(maxUnavailable="x"), namespace=namespace, check=False).stderr
    )
    cluster.apply(topology_budget(), namespace=namespace)
    wait_for(lambda: stored(release, namespace).get("ready") == "2/2")
    renew_lease(cluster, "node")
    doctor_says(release, f"^warning +budgets +budget {namespace}/db: .*no majority is left")
    assert set(re.findall(r"^(?:warning|fault) +(\w+)", release.doctor().output, re.MULTILINE)) == {"budgets"}

    drain(cluster, namespace, "a")
    assert f"{namespace}-a is disrupted" in try_evicting(cluster, namespace, "db-b-0").text
    assert "forbidden" not in release.replicas[ADDRESS].output

    manager = cluster.start_controllers("clusterrole-aggregation")
    wait_for(lambda: "topology" in cluster.kubectl("get", "clusterrole", "view", "--output=json").stdout)
    manager.kill()
    cluster.kubectl("create", "serviceaccount", "viewer")
    cluster.kubectl(
        "create", "clusterrolebinding", "v", "--clusterrole=view", "--serviceaccount=default:viewer"
    )
    viewer = cluster.write_kubeconfig("viewer", cluster.kubectl("create", "token", "viewer").stdout.strip())
    as_viewer, as_admin = (
        CliRunner().invoke(scalegate, ["status", f"-n{namespace}", f"--kubeconfig={each}"]).output
        for each in (viewer, cluster.kubeconfig)
    )
    assert f"{namespace}-b" in as_viewer
    assert as_viewer == as_admin


def test_a_frozen_budget_is_a_fault_with_its_own_kind_in_the_fix(release, namespace):
    release.cluster.apply(topology_budget(maxUnavailable=0), namespace=namespace)
    doctor_says(
        release, "^fault +budgets .*can never be met.*\n +fix: kubectl edit topologydisruptionbudget db"
    )


def test_an_owner_that_is_not_listed_is_named_until_it_is(release, namespace):
    cluster = release.cluster
    cluster.apply(yaml.safe_load(SHARDS))
    cluster.kubectl("wait", "--for=condition=Established", "crd/shards.example.com")
    shard = {"apiVersion": "example.com/v1", "kind": "Shard"}
    path = f"/apis/example.com/v1/namespaces/{namespace}/shards"
    uid = cluster.create(path, shard | {"metadata": {"name": "db"}, "spec": {"replicas": 2}})["metadata"][
        "uid"
    ]
    owned = {"metadata": {"ownerReferences": [shard | {"name": "db", "uid": uid, "controller": True}]}}
    for pod in ("db-a-0", "db-b-0"):
        cluster.patch(f"/api/v1/namespaces/{namespace}/pods/{pod}", owned).raise_for_status()
    cluster.kubectl("delete", "statefulsets", "--all", f"--namespace={namespace}")
    cluster.apply(topology_budget(), namespace=namespace)

    doctor_says(release, "^fault +budgets .*shards/scale.*\n +fix: .*topologyBudgets.scaleResources")
    assert try_evicting(cluster, namespace).status_code == 429
    release.upgrade("topologyBudgets.scaleResources={example.com/shards}")
    wait_for(lambda: try_evicting(cluster, namespace).status_code == 201)


def test_with_the_kind_off_the_server_needs_none_of_its_rights_and_doctor_says_so(release, namespace):
    release.cluster.apply(topology_budget(maxUnavailable=0), namespace=namespace)
    wait_for(lambda: try_evicting(release.cluster, namespace).status_code == 429)
    release.kill()
    release.upgrade("topologyBudgets.enabled=false")
    before = len(release.replicas[ADDRESS].output)
    release.start(ADDRESS)
    wait_for(lambda: try_evicting(release.cluster, namespace).status_code == 201)
    doctor_says(release, f"^warning +in force .*{namespace}/db, since TopologyDisruptionBudgets are off")
    assert release.doctor().exit_code == 0
    assert "forbidden" not in release.replicas[ADDRESS].output[before:]
