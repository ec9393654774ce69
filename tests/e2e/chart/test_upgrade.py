"""From the chart of 0.1.0 to this one and back, with its values.

Today's server plays each replica, with the arguments that the chart of that moment gives it.
"""

from tests.e2e.chart.release import DEPLOYMENT, PINS, REPLICA_ADDRESSES, empty_cluster
from tests.e2e.chart.workloads import GUARDED, database, drain, try_evicting
from tests.rig.processes import wait_for
from tests.rig.tools import ROOT
from tests.rig.zones import db_budget
from tests.unit.chart.rendering import RELEASED

OLD, NEW = REPLICA_ADDRESSES


def guarded_database(cluster):
    cluster.apply(db_budget(), namespace=(namespace := database(cluster, GUARDED)))
    return namespace


def test_an_upgrade_and_a_rollback_never_let_an_eviction_past_unguarded(tmp_path):
    with empty_cluster(tmp_path) as release:
        cluster = release.cluster
        cluster.install_crds(ROOT / "crds" / "zoneawarepoddisruptionbudget.yaml")
        release.install(
            "admission.enabled=false,fleet.enabled=false,eviction.settleSeconds=0", chart=RELEASED
        )
        release.start(OLD)
        template = release.get(DEPLOYMENT)["spec"]["template"]
        template["metadata"]["name"] = "old"
        cluster.create("/api/v1/namespaces/gate/pods", template)
        namespace, bundle = guarded_database(cluster), release.keyring().ca_bundle

        release.upgrade("eviction.settleSeconds=0")
        assert release.get(PINS)["webhooks"][0]["clientConfig"].get("caBundle") is None
        wait_for(lambda: try_evicting(cluster, namespace).status_code == 201)

        release.start(NEW, with_peers=True)
        release.replicas.pop(OLD).kill()
        wait_for(lambda: release.bundles() == {bundle})
        fresh = guarded_database(cluster)
        wait_for(lambda: "settling" in try_evicting(cluster, fresh).text)
        assert "forbidden" not in release.replicas[NEW].output

        release.helm("rollback", "scalegate")
        assert cluster.api.get(PINS).status_code == 404
        wait_for(lambda: "is not pinned" in try_evicting(cluster, namespace).text)

        release.start(OLD, flags=["--no-topology-budgets"])  # their CRD stays, and 0.1 does not know it
        release.replicas.pop(NEW).kill()
        wait_for(lambda: try_evicting(cluster, namespace).status_code == 201)
        assert release.bundles() == {bundle}
        drain(cluster, namespace, "a")
        assert try_evicting(cluster, namespace, "db-b-0").status_code == 429
