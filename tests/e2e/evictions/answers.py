"""Reading the API server's answer to an eviction or a delete."""

from tests.rig.drains import ROUTE


def allowed(response):
    assert response.is_success or response.status_code == 429, response.text
    return response.is_success


def refusal(response):
    """Our message. The status must be 429, the only one on which every client waits and tries again."""
    assert response.status_code == 429, response.text
    _, denied, message = response.json()["message"].partition("denied the request: ")
    assert denied, response.text
    return message


def ask(server, db, name):
    """Asks as the API server would, and leaves the pod alone: an allowed eviction that has yet to land."""
    request = {"uid": "1", "namespace": db.namespace, "name": f"db-{name}", "subResource": "eviction"}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return server.http.post(f"{ROUTE}?timeout=30s", json=review).json()["response"]["allowed"]
