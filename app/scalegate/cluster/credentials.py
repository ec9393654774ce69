"""How to reach the API server, and as whom: a kubeconfig, or the pod's service account."""

import asyncio
import os
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from yarl import URL

from scalegate.cluster.kubeconfig import Cluster, Context, Kubeconfig, User, inline_or_file
from scalegate.cluster.logins import Login, log_in, tls_context
from scalegate.cluster.proxies import proxy_for
from scalegate.cluster.source import ClusterError
from scalegate.decisions.errors import InputError
from scalegate.decisions.text import quoted

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
RENEWAL_GAP = 1
"""Seconds from one renewal to the next at least, so that many failing watches do not each run a plugin."""

Headers = list[tuple[str, str]]


class Identity(NamedTuple):
    login: Login
    tls: ssl.SSLContext


class Credentials:
    """The first login is made at once, so that a bad one stops the start.

    It is renewed when it has expired or has been answered with 401. That happens on a thread, once for all
    the requests that wait for it, and goes on when they give up.
    """

    def __init__(self, cluster: Cluster, user: User, login: Callable[[], Login], namespace: str) -> None:
        self.server, self.namespace = _server(cluster), namespace
        self.server_name = cluster.tls_server_name or None
        self.proxy = proxy_for(self.server, cluster.proxy_url)
        self._impersonation = _impersonation(user)
        encrypted = self.server.scheme == "https"  # like kubectl, send no secret in the clear
        self._log_in = login if encrypted else Login
        self._token_file = user.token_file if encrypted else None
        self._verify = not cluster.insecure_skip_tls_verify
        self._authority = inline_or_file(cluster.certificate_authority_data, cluster.certificate_authority)
        self._identity = self._identify(None)
        self._authorization(self._identity.login)
        self._rejected: Identity | None = None
        self._renewal: Future[Identity] | None = None
        self._renewed = time.monotonic()

    def valid_identity(self) -> Identity | None:
        """None once it has expired or been rejected. `identity` then renews it."""
        spent = self._identity is self._rejected or self._identity.login.expires < time.time()
        return None if spent else self._identity

    async def identity(self) -> Identity:
        if not self.valid_identity():
            idle = self._renewal is None or self._renewal.done()
            if idle and time.monotonic() - self._renewed > RENEWAL_GAP:
                self._renewal = Future()
                self._renewal.set_running_or_notify_cancel()  # so that no waiter can cancel it
                # Not the loop's executor, whose threads would hold up the exit while a plugin hangs.
                threading.Thread(target=self._renew, args=[self._renewal], daemon=True).start()
            if self._renewal:
                return await asyncio.wrap_future(self._renewal)
        return self._identity

    def reject(self, identity: Identity) -> None:
        if identity is self._identity:
            self._rejected = identity

    def headers(self, identity: Identity) -> Headers:
        try:
            authorization = self._authorization(identity.login)
        except OSError as error:
            raise _not_renewed(error) from None
        if authorization and (not authorization.isprintable() or authorization.endswith(" ")):
            raise ClusterError(401, "the token is empty, or has characters that no header can hold")
        return [("Authorization", authorization)] * bool(authorization) + self._impersonation

    def _authorization(self, login: Login) -> str:
        if self._token_file:  # read for each request, because it rotates
            try:
                return f"Bearer {self._token_file.read_bytes().decode(errors='replace').strip()}"
            except OSError:
                if not login.authorization:
                    raise
        return login.authorization

    def _identify(self, last: Identity | None) -> Identity:
        login = self._log_in()
        if last and last.login.certificate_and_key == login.certificate_and_key:
            return Identity(login, last.tls)  # connections are pooled by context, and these are still good
        return Identity(login, tls_context(self._authority, login.certificate_and_key, verify=self._verify))

    def _renew(self, renewal: Future[Identity]) -> None:
        try:
            self._identity = self._identify(self._identity)
        except Exception as error:  # whatever it is, the waiters must hear of it
            self._renewed, self._rejected = time.monotonic(), None  # one 401 need not mean that it is bad
            renewal.set_exception(_not_renewed(error))
        else:
            self._renewed = time.monotonic()
            renewal.set_result(self._identity)


def load_credentials(kubeconfig: str | None, context: str | None = None) -> Credentials:
    """Look where kubectl looks: the flag, `KUBECONFIG` or else `~/.kube/config`, then the service account."""
    names = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    # Path's own expanduser raises for an account that has no home.
    paths = [Path(os.path.expanduser(name)) for name in names.split(os.pathsep) if name]  # noqa: PTH111
    with _using(f"kubeconfig {names}"):
        config = Kubeconfig.read(*filter(os.path.exists, paths))
        if config.files and (name := context or config.current_context):
            return _of_context(config, name)
    if not kubeconfig and not context and os.environ.get("KUBERNETES_SERVICE_HOST"):
        with _using("the pod's service account"):
            return _of_service_account()
    if config.files:
        raise InputError(f"cannot use kubeconfig {names}: it has no current-context; name one with --context")
    raise InputError(f"kubeconfig {names} is not a file; name one with --kubeconfig")


def _of_context(config: Kubeconfig, name: str) -> Credentials:
    context, file = config.find(Context, name)
    cluster, user = config.find(Cluster, context.cluster)[0], User()
    if context.user:
        user, file = config.find(User, context.user)

    def login() -> Login:
        # kubectl may have replaced an auth-provider's tokens since we read them.
        current = Kubeconfig.read(file).find(User, context.user)[0] if user.auth_provider else user
        return log_in(current, cluster, file)

    return Credentials(cluster, user, login, context.namespace)


def _of_service_account() -> Credentials:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT") or "443"
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = Cluster.model_validate({"server": server, "certificate-authority": SERVICE_ACCOUNT / "ca.crt"})
    user = User.model_validate({"tokenFile": SERVICE_ACCOUNT / "token"})
    namespace = os.environ.get("POD_NAMESPACE") or (SERVICE_ACCOUNT / "namespace").read_text("utf-8").strip()
    return Credentials(cluster, user, Login, namespace)


def _server(cluster: Cluster) -> URL:
    if not (text := cluster.server):
        raise InputError("its cluster has no server URL")
    if "://" not in text:
        if (
            cluster.certificate_authority
            or cluster.certificate_authority_data
            or cluster.insecure_skip_tls_verify
        ):
            raise InputError(f"the server {quoted(text)} has no scheme, which means plain HTTP; add https://")
        text = f"http://{text}"
    with suppress(ValueError):
        if (url := URL(text)).scheme in ("https", "http") and url.host and url.port:
            return url.with_user(None).with_query(None).with_fragment(None)
    raise InputError(f"the server {quoted(text)} is not a URL like https://HOST:PORT")


def _impersonation(user: User) -> Headers:
    headers = [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    headers += [("Impersonate-Uid", user.as_uid)] * bool(user.as_uid)
    if headers and not user.as_user:
        raise InputError("as-uid, as-groups and as-user-extra need a user; add `as`")
    headers += [("Impersonate-User", user.as_user)] * bool(user.as_user)
    for _, value in headers:
        if not value.isprintable():
            raise InputError(f"cannot impersonate {quoted(value)}, which no header can hold")
    return headers


@contextmanager
def _using(origin: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError, ValueError) as error:
        raise InputError(f"cannot use {origin}: {_cause(error)}") from None


def _not_renewed(error: Exception) -> ClusterError:
    return ClusterError(401, f"cannot renew the credentials: {_cause(error)}")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split())
