"""A replica with a kubeconfig of its own, and accounts with few rights for it."""

from tests.rig.processes import wait_for
from tests.rig.server import Server

CRD = "zoneawarepoddisruptionbudgets.rollout-operator.grafana.com"
RBAC = "/apis/rbac.authorization.k8s.io/v1"


def serving(cluster, kubeconfig):
    return Server(cluster.folder, f"--kubeconfig={kubeconfig}", "--door=eviction", "--settle-seconds=0")


def account_token(cluster, namespace, name, verbs="*"):
    accounts, role = f"/api/v1/namespaces/{namespace}/serviceaccounts", f"{namespace}-{name}"
    cluster.create(accounts, {"metadata": {"name": name}})
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": verbs.split()}
    cluster.create(f"{RBAC}/clusterroles", {"metadata": {"name": role}, "rules": [rule]})
    subject = {"kind": "ServiceAccount", "namespace": namespace, "name": name}
    binding = {"metadata": {"name": role}, "roleRef": {"kind": "ClusterRole", "name": role}}
    cluster.create(f"{RBAC}/clusterrolebindings", binding | {"subjects": [subject]})
    token = cluster.create(f"{accounts}/{name}/token", {"spec": {}})["status"]["token"]
    wait_for(lambda: cluster.api.get(accounts, headers={"Authorization": f"Bearer {token}"}).is_success)
    return token
