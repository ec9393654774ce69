"""The chart's side of pinned evictions."""

import shutil

import pytest

from scalegate.cli.serve.command import serve
from scalegate.cli.serve.evictions import settle_seconds
from tests.unit.chart.rendering import CHART, RELEASED, Rendered, helm_template, render


@pytest.mark.parametrize("settings", [(), ("eviction.allNamespaces=true",), ("eviction.namespaces={mimir}",)])
def test_what_is_guarded_is_pinned(settings):
    pin, evictions = (render(*settings).webhooks[name] for name in ("pin", "evictions"))
    assert (pin["namespaceSelector"], pin["rules"]) == (evictions["namespaceSelector"], evictions["rules"])
    assert (pin["failurePolicy"], pin["reinvocationPolicy"]) == ("Ignore", "IfNeeded")


@pytest.mark.parametrize("timeout", [2, 10, 25, 30])
def test_two_pins_and_a_verdict_fit_in_one_request(timeout):
    webhooks = render(f"eviction.timeoutSeconds={timeout}").webhooks
    assert webhooks["evictions"]["timeoutSeconds"] == timeout
    assert 2 <= webhooks["pin"]["timeoutSeconds"] <= (34 - timeout) / 2


@pytest.mark.parametrize(
    ("settings", "pinned", "seconds"),
    [
        ((), True, 0),
        (("eviction.settleSeconds=15",), True, 15),
        (("eviction.pin=false",), False, 40),
        (("eviction.pin=false,eviction.settleSeconds=0",), False, 0),
    ],
)
def test_the_published_settling_time_is_the_servers(settings, pinned, seconds):
    chart = render(*settings)
    context = serve.make_context("serve", chart.arguments[1:])
    published = chart.one("ValidatingWebhookConfiguration")["metadata"]["annotations"]
    assert settle_seconds(context) == int(published["scalegate.io/settle-seconds"]) == seconds
    assert context.params["require_pin"] == ("pin" in chart.webhooks) == pinned
    assert (("patch", "mutatingwebhookconfigurations") in chart.rights) == pinned


def test_a_replica_follows_the_pods_of_its_own_release_old_and_new():
    namespace, selector = serve.make_context("serve", render().arguments[1:]).params["peer_pods"]
    assert namespace == "gate"
    for chart in (render(), Rendered(helm_template(chart=RELEASED))):
        labels = chart.one("Deployment")["spec"]["template"]["metadata"]["labels"]
        assert selector.matches(labels)
        assert not selector.matches(labels | {"app.kubernetes.io/instance": "other"})


def test_the_released_values_give_every_new_default_but_keep_their_settling(tmp_path):
    """They are all that `helm upgrade --reuse-values` has."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    shutil.copy(RELEASED / "values.yaml", chart)
    assert Rendered(helm_template(chart=chart)).objects == render("eviction.settleSeconds=40").objects
