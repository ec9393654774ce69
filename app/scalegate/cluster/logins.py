"""Proving who we are: what a kubeconfig's user holds, or gets from an exec plugin or an OIDC provider.

Everything here blocks, and raises InputError or OSError. No message quotes a secret.
"""

import base64
import json
import math
import os
import re
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import AwareDatetime
from yarl import URL

from scalegate.cluster.kubeconfig import Cluster, Exec, ProviderConfig, User, inline_or_file, validated
from scalegate.cluster.proxies import proxy_for
from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.specs.model import Model
from scalegate.decisions.text import quoted

PLUGIN_SECONDS = 300
"""Time enough for a person to log in with a browser."""
_PLUGIN_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_EXPIRY_MARGIN = 10


class Login(NamedTuple):
    authorization: str = ""
    certificate_and_key: bytes = b""
    expires: float = math.inf


class PluginStatus(Model):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: AwareDatetime | None = None


def log_in(user: User, cluster: Cluster, file: Path) -> Login:
    """A `tokenFile` is left to the caller, who reads it for each request."""
    pair = b""
    if certificate := inline_or_file(user.client_certificate_data, user.client_certificate):
        pair = certificate + b"\n" + inline_or_file(user.client_key_data, user.client_key)
    if user.token or user.token_file:
        return Login(user.token and f"Bearer {user.token.strip()}", pair)
    if user.username:
        return Login(f"Basic {base64.b64encode(f'{user.username}:{user.password}'.encode()).decode()}", pair)
    if provider := user.auth_provider:
        if provider.name != "oidc":
            name = quoted(provider.name)
            raise InputError(f"kubectl has dropped the auth-provider {name}; use your cloud's exec plugin")
        token = _id_token(provider.config or ProviderConfig(), file)
        return Login(f"Bearer {token}", pair, _expiry(token))
    if user.exec and not pair:
        return _ask_plugin(user.exec, cluster)
    return Login("", pair)


def tls_context(authority: bytes, certificate_and_key: bytes = b"", *, verify: bool = True) -> ssl.SSLContext:
    """With no `authority`, the system's are trusted."""
    try:
        tls = ssl.create_default_context(cadata=authority.decode("ascii", "ignore") if authority else None)
    except (ssl.SSLError, ValueError):
        raise InputError("the certificate authority is not a PEM certificate") from None
    # Go trusts whatever it is given, an intermediate too, and asks for no key identifiers.
    tls.verify_flags = tls.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    if not verify:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if certificate_and_key:
        with tempfile.TemporaryDirectory() as folder:  # private; `ssl` reads keys only from files
            Path(folder, "pair").write_bytes(certificate_and_key)
            try:
                tls.load_cert_chain(Path(folder, "pair"), password="")  # with none, OpenSSL asks the terminal
            except ssl.SSLError:
                raise InputError("the client certificate and key are not a matching pair in PEM") from None
    return tls


def _ask_plugin(plugin: Exec, cluster: Cluster) -> Login:
    who = f"the exec plugin {plugin.command}"
    if plugin.api_version not in _PLUGIN_VERSIONS:
        raise InputError(f"{who} has apiVersion {quoted(plugin.api_version)}; use {_PLUGIN_VERSIONS[0]}")
    interactive = plugin.interactive_mode != "Never" and bool(sys.stdin and sys.stdin.isatty())
    if plugin.interactive_mode == "Always" and not interactive:
        raise InputError(f"{who} needs a terminal, and standard input is not one")
    if not (program := shutil.which(plugin.command)):
        raise InputError(f"{who} is missing, or not executable; {plugin.install_hint or 'install it'}")
    spec: Json = {"interactive": interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster)
    request = json.dumps({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec})
    variables = {each.name: each.value for each in plugin.env} | {"KUBERNETES_EXEC_INFO": request}
    try:
        done = subprocess.run(  # its standard error is ours, for prompts and for the cause of a failure
            [program, *plugin.args],
            env=os.environ | variables,
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=PLUGIN_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{who} did not answer within {PLUGIN_SECONDS} s") from None
    except ValueError as error:
        raise InputError(f"{who} cannot be started: {error}") from None
    if done.returncode:
        raise InputError(f"{who} failed with exit status {done.returncode}")
    return _plugins_answer(done.stdout, plugin.api_version, who)


def _plugins_answer(printed: bytes, api_version: str, who: str) -> Login:
    answer = None
    with suppress(ValueError):
        answer = json.loads(printed)
    if dig(answer, "apiVersion") != api_version:
        raise InputError(f"{who} did not print an ExecCredential of {api_version}")
    status = validated(PluginStatus, dig(answer, "status"), f"the status from {who}")
    pair = f"{status.client_certificate_data}\n{status.client_key_data}".strip()
    if not status.token and not pair:
        raise InputError(f"{who} returned neither a token nor a certificate")
    expires = status.expiration_timestamp.timestamp() if status.expiration_timestamp else math.inf
    return Login(status.token and f"Bearer {status.token}", pair.encode(), expires)


def _cluster_info(cluster: Cluster) -> Json:
    authority = inline_or_file(cluster.certificate_authority_data, cluster.certificate_authority)
    ours = (each for each in cluster.extensions if each.get("name") == "client.authentication.k8s.io/exec")
    plain = {"server", "tls_server_name", "insecure_skip_tls_verify", "proxy_url"}
    info = cluster.model_dump(include=plain, by_alias=True)
    info["certificate-authority-data"] = base64.b64encode(authority).decode()
    config = dig(next(ours, None), "extension")
    return {name: value for name, value in info.items() if value} | {"config": config}


def _expiry(id_token: str) -> float:
    try:
        return (
            float(json.loads(base64.urlsafe_b64decode(id_token.split(".")[1] + "=="))["exp"]) - _EXPIRY_MARGIN
        )
    except (LookupError, TypeError, ValueError):
        return 0


def _id_token(config: ProviderConfig, file: Path) -> str:
    if _expiry(config.id_token) > time.time():
        return config.id_token
    if not config.refresh_token:
        raise InputError("the id-token has expired, and there is no refresh-token; log in again")
    # A provider may honour a refresh token only once, so the new one is stored for kubectl, as kubectl does.
    # The file is opened first, so that none is spent that cannot be replaced.
    with file.open("r+b") as stored:
        tokens, content = _refresh(config), stored.read()
        for field, old in (("id-token", config.id_token), ("refresh-token", config.refresh_token)):
            if old and (new := tokens.get(field.replace("-", "_"))):
                pattern = rf"""({field}["']?\s*:[\s"'>|-]*){re.escape(old)}"""
                content = re.sub(pattern.encode(), rb"\g<1>" + new.encode("unicode_escape"), content)
        stored.seek(0)
        stored.write(content)
        stored.truncate()
    return str(tokens["id_token"])


def _refresh(config: ProviderConfig) -> Json:
    import httpx  # slow to import, and few kubeconfigs need it

    tls = tls_context(inline_or_file(config.idp_certificate_authority_data, config.idp_certificate_authority))
    form = {"grant_type": "refresh_token", "refresh_token": config.refresh_token}
    try:
        proxy = proxy_for(URL(config.idp_issuer_url))
        with httpx.Client(verify=tls, proxy=str(proxy) if proxy else None, trust_env=False) as http:
            discovery = f"{config.idp_issuer_url.rstrip('/')}/.well-known/openid-configuration"
            endpoint = http.get(discovery, follow_redirects=True).raise_for_status().json()["token_endpoint"]
            answer = http.post(endpoint, data=form, auth=(config.client_id, config.client_secret))
            if answer.is_client_error:  # OAuth lets a provider want them in either place
                client = {"client_id": config.client_id, "client_secret": config.client_secret}
                answer = http.post(endpoint, data=form | client)
            tokens: Json = answer.raise_for_status().json()
        if not isinstance(dig(tokens, "id_token"), str):
            raise ValueError("its answer holds none")
    except (httpx.HTTPError, httpx.InvalidURL, ImportError, LookupError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot renew the id-token at {config.idp_issuer_url}: {cause}") from None
    return tokens
