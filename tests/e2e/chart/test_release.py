"""One release from install to uninstall, on a control plane of its own."""

import re
import threading
from collections import Counter
from contextlib import contextmanager

import httpx
import yaml

from tests.e2e.chart.release import (
    DEPLOYMENT,
    PINS,
    REPLICA_ADDRESSES,
    SERVICE_ADDRESS,
    WEBHOOKS,
    empty_cluster,
)
from tests.e2e.chart.workloads import (
    BUDGETS,
    GUARDED,
    database,
    drain,
    emergency_step,
    fleet_policy,
    fleet_review,
    renew_lease,
    try_evicting,
)
from tests.rig.processes import wait_for
from tests.rig.tools import ROOT
from tests.rig.zones import db_budget

BRIEF_CERTIFICATES = "certificates.selfManaged.lifetime=24s,certificates.selfManaged.caLifetime=48s"
LASTING_CERTIFICATES = "certificates.selfManaged.lifetime=1h,certificates.selfManaged.caLifetime=2h"


def test_a_release_lives_and_goes_without_a_failed_request(tmp_path):
    with empty_cluster(tmp_path) as release:
        cluster = release.cluster
        installed = release.install(BRIEF_CERTIFICATES)
        its_pod_meets_the_restricted_level(release)
        release.start(*REPLICA_ADDRESSES)
        assert (
            sum(each.output.count("added a certificate authority") for each in release.replicas.values()) == 1
        )

        guarded = crds_that_come_later_are_picked_up(release)
        with steady_traffic(release, guarded) as answers:
            the_certificate_is_renewed_and_the_authority_rolls(release)
            an_upgrade_keeps_the_keys_and_the_bundle(release)
            for address in REPLICA_ADDRESSES:
                restart(release, address)
        assert answers.keys() == {"eviction 201", "validation 422", "fleet 9", "handshake"}, answers

        renew_lease(cluster, "node")
        assert {line.split()[0] for line in release.doctor().output.splitlines()} == {"ok"}
        the_notes_show_a_fleet_autoscaler_that_is_accepted(release, guarded, installed.stdout)
        drain(cluster, guarded, "a")
        wait_for(lambda: try_evicting(cluster, guarded, "db-b-0").status_code == 429)
        a_refusal_leaves_an_event_and_the_account_was_refused_nothing(release, guarded)

        the_webhooks_can_be_lifted_with_every_replica_down(release, guarded)
        release.upgrade()
        assert cluster.api.get(WEBHOOKS).is_success
        assert cluster.api.get(PINS).is_success

        release.helm("uninstall", "scalegate")
        kinds = "validatingwebhookconfigurations,mutatingwebhookconfigurations"
        kinds += ",clusterroles,roles,secrets,services,deployments"
        assert "scalegate" not in cluster.kubectl("get", kinds, "--namespace=gate", "--output=name").stdout
        cluster.kubectl("get", "--namespace", guarded, "fleetpolicy/arena", "zoneawarepoddisruptionbudget/db")


def its_pod_meets_the_restricted_level(release):
    pod, pods = release.get(DEPLOYMENT)["spec"]["template"], "/api/v1/namespaces/gate/pods?dryRun=All"
    pod["metadata"]["name"] = "replica"
    release.cluster.create(pods, pod)
    del pod["spec"]["securityContext"]
    assert "violates PodSecurity" in release.cluster.api.post(pods, json=pod).text


def crds_that_come_later_are_picked_up(release):
    cluster = release.cluster
    guarded = database(cluster, GUARDED)
    wait_for(lambda: try_evicting(cluster, guarded).status_code == 201)
    for crd in ("zoneawarepoddisruptionbudget", "fleetautoscaler"):
        cluster.install_crds(ROOT / "crds" / f"{crd}.yaml")

    cluster.apply(db_budget(maxUnavailable=0), namespace=guarded)
    wait_for(lambda: try_evicting(cluster, guarded).status_code == 429)
    assert "does not cover" not in cluster.apply(db_budget(), namespace=guarded).stderr
    wait_for(lambda: try_evicting(cluster, guarded).status_code == 201)

    elsewhere = BUDGETS.format("default") + "?dryRun=All"
    assert "does not cover" in cluster.api.post(elsewhere, json=db_budget()).headers["Warning"]
    cluster.apply(fleet_policy(), namespace=guarded)
    return guarded


@contextmanager
def steady_traffic(release, namespace):
    """Counts the answers of every door, by what they said."""
    answers, stopping, cluster = Counter(), threading.Event(), release.cluster
    agones = httpx.Client(base_url=f"http://{SERVICE_ADDRESS}:{release.fleet_port}", trust_env=False)

    def told(door, response):
        return f"{door} {response.status_code}" + (
            f" {response.text}" if response.status_code in (429, 500) else ""
        )

    def evict():
        return told("eviction", try_evicting(cluster, namespace))

    def validate():
        return told(
            "validation",
            cluster.api.post(
                BUDGETS.format(namespace), json=db_budget(name="bad", podNamePartitionRegex="(")
            ),
        )

    def scale():
        answer = agones.post("/fleet/arena", json=fleet_review(namespace)).raise_for_status().json()
        return f"fleet {answer['response']['replicas']}"

    def handshake():
        """The API server keeps its connections open, so by itself it would seldom see a certificate."""
        return "handshake" if release.served(SERVICE_ADDRESS) else "untrusted certificate"

    def repeat(request):
        while not stopping.wait(0.05):
            try:
                answers[request()] += 1
            except Exception as error:
                answers[f"{request.__name__}: {error!r}"] += 1

    wait_for(lambda: agones.post("/fleet/arena", json=fleet_review(namespace)).is_success)
    callers = [threading.Thread(target=repeat, args=[each]) for each in (evict, validate, scale, handshake)]
    for caller in callers:
        caller.start()
    try:
        yield answers
    finally:
        stopping.set()
        for caller in callers:
            caller.join()
        agones.close()


def the_certificate_is_renewed_and_the_authority_rolls(release):
    first, seen = release.keyring().signer.certificate, set()

    def both_happened():
        seen.update(filter(None, map(release.served, REPLICA_ADDRESSES)))
        keyring, by_issuer = release.keyring(), Counter(certificate.issuer for certificate in seen)
        renewed = max(by_issuer.values()) > 1
        rolled = (
            len(by_issuer) > 1 and first not in keyring.trusted and release.bundles() == {keyring.ca_bundle}
        )
        return renewed and rolled

    wait_for(both_happened, every=0.3)


def an_upgrade_keeps_the_keys_and_the_bundle(release):
    authority = release.keyring().signer.certificate
    release.upgrade(LASTING_CERTIFICATES, "eviction.guardDeletes=true", "admission.kinds.Scaler=false")
    names = {webhook["name"].partition(".")[0] for webhook in release.get(WEBHOOKS)["webhooks"]}
    assert names == {"validate", "evictions", "deletes"}
    assert authority in release.keyring().trusted
    wait_for(lambda: release.bundles() == {release.keyring().ca_bundle})


def restart(release, address):
    replica = release.replicas[address]
    replica.popen.terminate()
    replica.wait_until(lambda: address not in release.ready())
    assert replica.popen.wait(60) == 0
    release.start(address)


def the_notes_show_a_fleet_autoscaler_that_is_accepted(release, namespace, notes):
    autoscaler = yaml.safe_load(
        re.search(r"^  apiVersion: autoscaling.*?\n\n", notes, re.DOTALL | re.MULTILINE)[0]
    )
    service = {"namespace": "gate", "name": "scalegate", "port": release.fleet_port, "path": "/fleet/arena"}
    assert autoscaler["spec"]["policy"]["webhook"] == {"service": service}
    release.cluster.apply(autoscaler, namespace=namespace)


def a_refusal_leaves_an_event_and_the_account_was_refused_nothing(release, namespace):
    assert try_evicting(release.cluster, namespace, "db-b-0", dry_run=False).status_code == 429
    wait_for(lambda: release.get(f"/api/v1/namespaces/{namespace}/events")["items"])
    assert not re.findall(".*forbidden.*", "".join(each.output for each in release.replicas.values()))


def the_webhooks_can_be_lifted_with_every_replica_down(release, guarded):
    cluster = release.cluster
    release.kill()
    assert "failed calling webhook" in drain(cluster, guarded, "b", check=False).stderr
    drain(cluster, database(cluster, labels=None), "a")
    pods = f"/api/v1/namespaces/{guarded}/pods"
    assert cluster.api.delete(f"{pods}/db-b-0").status_code == 500, "deletes are guarded"
    cluster.create(
        pods, {"metadata": {"name": "not-ready"}, "spec": {"containers": [{"name": "db", "image": "db"}]}}
    )
    assert cluster.api.delete(f"{pods}/not-ready").is_success, "but only those of Ready pods"

    cluster.kubectl(*emergency_step("delete"))
    wait_for(lambda: try_evicting(cluster, guarded, "db-b-0").status_code == 201)
    drain(cluster, guarded, "b")
