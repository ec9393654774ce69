"""Real `kubectl drain`, with kube-controller-manager replacing the pods.

`CHAOS_ROUNDS=3 pytest -s -k faults` is the longer run.
"""

import os
import random
import time
from collections import Counter
from itertools import chain, cycle

from tests.rig.drains import Site
from tests.rig.processes import wait_for

ROUNDS = int(os.environ.get("CHAOS_ROUNDS", "1"))
PATIENCE = 420
"""A replica that is killed between its claim and its answer can hold the other zones for 150 s."""


def test_a_drain_waits_with_our_reason_until_the_other_zone_is_ready_again(controlled):
    with Site(controlled, "--settle-seconds=0", pods=1) as site:
        site.kubelet.may_start.clear()
        first = site.drain("a")
        assert first.popen.wait(120) == 0, first.output

        second = site.drain("b")
        reason = f"budget {site.database.namespace}/db: cannot evict db-b-0 while db-a is disrupted (db-a-0 "
        second.wait_until(lambda: reason in second.output)
        assert site.witness.states["db-b-0"] == "ready"

        site.kubelet.may_start.set()
        assert second.popen.wait(120) == 0, second.output
        site.wait_whole()
        assert site.nodes_in_use() == {site.database.node(*place) for place in (("a", 2), ("b", 2), ("c", 1))}
        assert site.witness.breaches == []


def test_the_witness_counts_breaches_when_the_servers_only_observe(controlled):
    with Site(controlled, "--observe", "--settle-seconds=0", pods=1) as site:
        site.kubelet.may_start.clear()
        drains = site.drain_every_zone()
        wait_for(lambda: all(drain.finished() for drain in drains))
        assert [["db-a-0"], ["db-b-0"], ["db-c-0"]] in wait_for(lambda: site.witness.breaches[-1:])
        assert site.database.claimed() == []


class Faults:
    """One replica at a time is down, so that the other can answer."""

    def __init__(self, site):
        self._site, self._random = site, random.Random(0)
        stall, kill, restart = self.stall, self.kill, self.restart_apiserver
        # A watch that stalls while a pod is down delays the drains by 25 s, so the first round has none such.
        first_round = [stall, kill, restart, kill, kill, kill, kill]
        self._kinds = chain(first_round, cycle([stall, kill, restart, stall, kill, kill]))
        self.done = Counter()

    def strike(self):
        fault = next(self._kinds)
        fault(self._random.randrange(2))
        self.done[fault.__name__] += 1

    def stall(self, replica):
        wait_for(lambda: self._site.proxies[replica].stall(self._site.database.pods_path))

    def kill(self, replica):
        """At its next decision, when other requests are likely to be in flight."""
        server = self._site.replicas[replica]
        size, deadline = server.log.stat().st_size, time.monotonic() + 3
        wait_for(lambda: server.log.stat().st_size > size or time.monotonic() > deadline, every=0.001)
        server.kill()
        server.start().wait_ready()

    def restart_apiserver(self, _):
        self._site.cluster.restart_apiserver()


def test_three_zones_drain_at_once_under_faults_and_the_budget_holds(controlled):
    with Site(controlled, "--settle-seconds=2") as site:
        faults = Faults(site)
        for round_ in range(ROUNDS):
            node = 1 + round_ % 2
            drains, struck = site.drain_every_zone(node), site.witness.disruptions - 1
            deadline = time.monotonic() + PATIENCE
            while sum(drain.finished() for drain in drains) < len(drains):
                assert time.monotonic() < deadline, [drain.output[-1000:] for drain in drains]
                if struck < site.witness.disruptions:  # a fault for each pod that goes
                    struck += 1
                    faults.strike()
                time.sleep(0.2)
            site.wait_whole()
            assert site.nodes_in_use() == {site.database.node(zone, 3 - node) for zone in "abc"}

        witness, restarts = site.witness, sum(drain.restarts for drain in site.drains)
        print(
            f"{len(site.drains)} drains, {witness.disruptions} evictions, faults {dict(faults.done)}, "
            f"{restarts} restarts of kubectl, {len(witness.breaches)} breaches in {witness.moments} revisions"
        )
        assert witness.breaches == []
        assert witness.disruptions >= 6 * ROUNDS
        assert faults.done.keys() == {"stall", "kill", "restart_apiserver"}
