"""How to reach the API server: a kubeconfig, or the pod's service account."""

import os
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scalegate.decisions.errors import InputError


@dataclass(frozen=True, slots=True)
class Credentials:
    server: str
    tls: ssl.SSLContext
    authorization: Callable[[], str | None]
    """Asked for each request, because tokens rotate."""
    namespace: str = "default"
    server_name: str | None = None
    proxy: str | None = None


def load_credentials(kubeconfig: str | None, context: str | None = None) -> Credentials:
    """Look where kubectl looks: the flag, `KUBECONFIG`, the service account, then `~/.kube/config`."""
    from kubernetes import client, config  # half a second and 34 MB that offline commands do not pay

    kubeconfig = kubeconfig or os.environ.get("KUBECONFIG")
    in_cluster = not kubeconfig and not context and "KUBERNETES_SERVICE_HOST" in os.environ
    kubeconfig = kubeconfig or "~/.kube/config"
    origin = "the pod's service account" if in_cluster else f"kubeconfig {kubeconfig}"
    if not in_cluster and not any(Path(p).expanduser().is_file() for p in kubeconfig.split(os.pathsep)):
        raise InputError(f"{origin} is not a file; name one with --kubeconfig")
    settings, token_file = client.Configuration(host=""), None
    try:
        if in_cluster:
            config.load_incluster_config(settings)
            token_file = Path(config.incluster_config.SERVICE_TOKEN_FILENAME)
            namespace = token_file.with_name("namespace").read_text()
        else:
            config.load_kube_config(kubeconfig, context, settings, persist_config=False)
            loader = config.kube_config._get_kube_config_loader(kubeconfig, active_context=context)
            namespace = loader.current_context["context"].get("namespace") or "default"
            if loader._user and (name := loader._user.safe_get("tokenFile")):
                token_file = Path(loader._get_base_path(loader._user.path), name)
        tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
        if settings.cert_file:
            tls.load_cert_chain(settings.cert_file, settings.key_file)
    except Exception as error:  # the loader lets through whatever a malformed file provokes
        raise InputError(f"cannot use {origin}: {' '.join(str(error).split())}") from None
    if not str(settings.host).startswith(("https://", "http://")):
        raise InputError(f"cannot use {origin}: its cluster has no server URL")
    if not settings.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE

    def authorization() -> str | None:
        # The library reads a kubeconfig's `tokenFile` only once, and a service account's once a minute.
        if token_file:
            return f"Bearer {token_file.read_text().strip()}"
        header: str | None = settings.get_api_key_with_prefix("BearerToken", alias="authorization")
        return header and header.strip()

    return Credentials(settings.host, tls, authorization, namespace, settings.tls_server_name, settings.proxy)
