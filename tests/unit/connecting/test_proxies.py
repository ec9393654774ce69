import pytest
from yarl import URL

from scalegate.cluster.proxies import proxy_for

NO_PROXY = [
    ("api.corp.test", "corp.test", False),
    ("api.corp.test", " x , .CORP.test ", False),
    ("api.corp.test", "*.corp.test:443", False),
    ("api.corp.test", "x,*", False),
    ("corp.test", "corp.test", False),
    ("corp.test", ".corp.test", True),
    ("api.corp.test", "orp.test,api,*corp.test,,:443", True),
    ("api.corp.test:6443", "corp.test:443", True),
    ("api.corp.test", "x corp.test,0.0.0.0/0", True),
    ("10.0.0.1", "10.0.9.9/16", False),
    ("10.0.0.1", "10.0.0.1", False),
    ("10.0.0.1", "10.1.0.0/16,10.0.0.*,0.1,10.0.0.1:80,::/0", True),
    ("[fd00::1]", "fd00::/8", False),
    ("[fd00::1]", "fd00:0::1", False),
    ("[fd00::1]", "[fd00::1]:443", False),
    ("[fd00::1]", "[fd00::1]:80,fd00::2", True),
    ("[::1]", "", False),
    ("127.9.9.9", "", False),
]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr("os.environ", variables := {})
    return variables


@pytest.mark.parametrize(("host", "no_proxy", "proxied"), NO_PROXY)
def test_no_proxy_follows_gos_rules(environment, host, no_proxy, proxied):
    environment |= {"HTTPS_PROXY": "proxy:3128", "no_proxy": no_proxy}
    assert proxy_for(URL(f"https://{host}")) == (URL("http://proxy:3128") if proxied else None)


def test_only_the_variable_of_the_servers_scheme_counts_and_capitals_first(environment):
    environment |= {"ALL_PROXY": "all", "HTTP_PROXY": "", "http_proxy": "socks5://plain"}
    assert proxy_for(URL("https://api")) is None
    assert proxy_for(URL("http://api")) == URL("socks5://plain:1080")
    environment |= {"https_proxy": "small", "HTTPS_PROXY": "capital"}
    assert proxy_for(URL("https://api")).host == "capital"
