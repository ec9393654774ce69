"""The values that fit the chart into someone else's cluster."""

import shutil

from tests.unit.chart.rendering import CHART, Rendered, helm_template, render, render_values

MONITORING = "monitoring.alerts=true,monitoring.dashboard=true,monitoring.serviceMonitor=true"
EVERY_OBJECT = f"{MONITORING},networkPolicy.enabled=true,certificates.mode=certManager"


def test_common_labels_reach_every_object_and_the_pods_but_no_selector():
    chart = render(EVERY_OBJECT, r"commonLabels.team=db,commonLabels.app\.kubernetes\.io/name=other")
    deployment = chart.one("Deployment")["spec"]
    assert {each["metadata"]["labels"]["team"] for each in (*chart.objects, deployment["template"])} == {"db"}
    assert deployment["selector"] == render().one("Deployment")["spec"]["selector"]
    assert (
        deployment["selector"]["matchLabels"].items() <= deployment["template"]["metadata"]["labels"].items()
    )


def test_the_full_name_is_used_everywhere():
    chart = render(EVERY_OBJECT, "fullnameOverride=door")
    names = {each["metadata"]["name"] for each in chart.objects if each["kind"] != "CustomResourceDefinition"}
    assert names == {"door", "door-reader", "door-ca", "door-root"}
    assert {each["clientConfig"]["service"]["name"] for each in chart.webhooks.values()} == {"door"}
    assert "--webhook-configuration=door" in chart.arguments


def test_an_account_of_your_own_gets_the_rights_and_their_limits():
    chart = render("serviceAccount.create=false,serviceAccount.name=mine")
    assert not chart.all("ServiceAccount")
    assert chart.pod["serviceAccountName"] == "mine"
    for kind in ("ClusterRoleBinding", "RoleBinding"):
        assert chart.one(kind)["subjects"] == [
            {"kind": "ServiceAccount", "namespace": "gate", "name": "mine"}
        ]
    [condition] = chart.one("ValidatingAdmissionPolicy")["spec"]["matchConditions"]
    assert "'system:serviceaccount:gate:mine'" in condition["expression"]


def test_the_account_takes_a_name_and_annotations():
    metadata = render("serviceAccount.name=mine,serviceAccount.annotations.a=b").one("ServiceAccount")[
        "metadata"
    ]
    assert (metadata["name"], metadata["annotations"]) == ("mine", {"a": "b"})


def test_on_the_hosts_network_it_resolves_services_and_needs_no_spare_node():
    chart = render("hostNetwork=true,port=10260")
    assert (chart.pod["hostNetwork"], chart.pod["dnsPolicy"]) == (True, "ClusterFirstWithHostNet")
    assert chart.one("Deployment")["spec"]["strategy"]["rollingUpdate"] == {
        "maxSurge": 0,
        "maxUnavailable": 1,
    }
    assert render("hostNetwork=true,port=10260,dnsPolicy=Default").pod["dnsPolicy"] == "Default"


def test_it_listens_on_every_address_unless_told_otherwise():
    assert render().container["env"] == [{"name": "SCALEGATE_HOST", "value": "::"}]
    own = [{"name": "SCALEGATE_HOST", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}]
    assert render_values(extraEnv=own).container["env"] == own


def test_extras_are_added_as_they_were_written():
    variable, volume = {"name": "NO_PROXY", "value": "a: #b"}, {"name": "ca", "configMap": {"name": "ca"}}
    mount, argument = {"name": "ca", "mountPath": "/ca"}, "--tier-template=a: {b} #c"
    chart = render_values(
        extraArgs=[argument], extraEnv=[variable], extraVolumes=[volume], extraVolumeMounts=[mount]
    )
    assert chart.arguments == [*render().arguments, argument]
    assert chart.container["env"] == [*render().container["env"], variable]
    assert chart.container["volumeMounts"] == [*render().container["volumeMounts"], mount]
    assert chart.pod["volumes"] == [*render().pod["volumes"], volume]


def test_security_contexts_are_merged_over_the_restricted_ones():
    pod, container = {"runAsUser": 1000, "runAsNonRoot": False}, {"readOnlyRootFilesystem": False}
    chart = render_values(podSecurityContext=pod, securityContext=container)
    assert chart.pod["securityContext"] == render().pod["securityContext"] | pod
    assert chart.container["securityContext"] == render().container["securityContext"] | container


def test_the_reader_role_only_reads_and_can_be_left_out():
    [reader] = [each for each in render().all("ClusterRole") if each["metadata"]["name"].endswith("-reader")]
    assert {verb for rule in reader["rules"] for verb in rule["verbs"]} == {"get", "list", "watch"}
    assert [each for each in render().objects if each != reader] == render("readerRole=false").objects


def test_an_umbrella_chart_can_switch_it_on_and_off(tmp_path):
    shutil.copytree(CHART, tmp_path / "charts" / "scalegate")
    (tmp_path / "Chart.yaml").write_text(
        "{apiVersion: v2, name: platform, version: 1.0.0,"
        " dependencies: [{name: scalegate, version: '*', condition: scalegate.enabled}]}"
    )
    on, off = (helm_template(f"scalegate.enabled={each}", chart=tmp_path) for each in ("true", "false"))
    assert Rendered(on).objects == render().objects
    assert Rendered(off).objects == render(EVERY_OBJECT, "enabled=false").objects == []
