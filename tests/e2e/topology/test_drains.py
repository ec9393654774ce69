"""`kubectl drain` on three zones at once, with five shapes of workload on the same nodes."""

from tests.e2e.topology.site import Site
from tests.rig.drains import Drain
from tests.rig.pool import Kubelets
from tests.rig.processes import wait_for
from tests.rig.spread import Operator, SpreadWitness, workload

WHOLE_ZONE = {"maxUnavailable": "100%"}
BUDGETS = {
    "statefulset": WHOLE_ZONE,
    "deployment": WHOLE_ZONE,
    "with scale": WHOLE_ZONE,
    "without scale": WHOLE_ZONE | {"replicas": 9},
    "shards": {"partitionLabels": ["shard"]},
}


def test_no_two_zones_are_ever_down_and_a_whole_zone_goes_in_one_step(plane):
    with Site(plane) as site:
        homes, nodes = {shape: site.namespace() for shape in BUDGETS}, site.add_nodes(1)
        kubelets = site.enter_context(Kubelets(plane, *homes.values()))
        witnesses = {
            shape: site.enter_context(SpreadWitness(plane.etcd_url, home, sharded=shape == "shards"))
            for shape, home in homes.items()
        }
        plane.apply(workload("StatefulSet", 9), namespace=homes["statefulset"])
        plane.apply(workload("Deployment", 9), namespace=homes["deployment"])
        plane.apply(
            *(workload("StatefulSet", 3, f"db-{s}", shard=s) for s in "abc"), namespace=homes["shards"]
        )
        site.enter_context(Operator(plane, homes["with scale"], "Herd", 9))
        site.enter_context(Operator(plane, homes["without scale"], "Flock", 9))
        for shape, home in homes.items():
            site.add_budget(home, **BUDGETS[shape])
        for home in homes.values():
            site.shows(home, ready="9/9", disruptionsAllowed=3, problem=None)
        site.add_nodes(2)

        kubelets.may_start.clear()
        drains = [site.enter_context(Drain(plane, node)) for node in nodes]
        wait_for(lambda: all(witness.down == 3 for witness in witnesses.values()), 120)
        for server in site.servers:  # each starts again while pods are missing
            server.kill()
            server.start().wait_ready()
        kubelets.may_start.set()
        wait_for(lambda: all([drain.finished() for drain in drains]), 240)  # noqa: C419 (each may need a rerun)
        wait_for(lambda: all(witness.all_ready() for witness in witnesses.values()))

        seen = {shape: (each.breaches, each.disruptions, each.most_down) for shape, each in witnesses.items()}
        assert seen == dict.fromkeys(BUDGETS, ([], 9, 3))


def test_the_witness_sees_a_breach_under_a_budget_that_only_observes(plane):
    with Site(plane, replicas=1) as site:
        home, _ = site.namespace(), site.add_nodes(1)
        kubelets = site.enter_context(Kubelets(plane, home))
        witness = site.enter_context(SpreadWitness(plane.etcd_url, home))
        plane.apply(workload("Deployment", 9), namespace=home)
        site.add_budget(home, mode="Observe")
        site.shows(home, ready="9/9")
        kubelets.may_start.clear()
        for zone in "ab":
            assert site.evict(home, site.pods(home, zone)[0]).is_success
        assert wait_for(lambda: witness.breaches)[0] == {"a": 1, "b": 1}
