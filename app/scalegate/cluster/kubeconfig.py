"""Kubeconfig files, merged as kubectl merges them, down to one cluster and one user."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.paths import field_path
from scalegate.decisions.specs.model import Model
from scalegate.decisions.text import quoted
from scalegate.manifests.documents import Unreadable, decode, scan

M = TypeVar("M", bound=Model)
_EXPECTED = {"model_type": "expected a map", "dict_type": "expected a map", "tuple_type": "expected a list"}


def _beside_its_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", path)


def _command(command: str, info: ValidationInfo) -> str:
    """A bare name is left for the search of PATH."""
    return command if Path(command).name == command else str(_beside_its_file(Path(command), info))


def _decoded(text: object) -> bytes:
    if not isinstance(text, str):
        raise ValueError("it is not base64 text")
    return base64.b64decode("".join(text.split()), validate=True)


File = Annotated[Path, AfterValidator(_beside_its_file)]
Data = Annotated[bytes, BeforeValidator(_decoded)]


class Section(Model):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))


class Cluster(Section):
    server: str = ""
    certificate_authority: File | None = None
    certificate_authority_data: Data = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: tuple[Json, ...] = ()


class Variable(Model):
    name: str
    value: str = ""


class Exec(Model):
    api_version: str
    command: Annotated[str, AfterValidator(_command)]
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = "IfAvailable"


class ProviderConfig(Section):
    id_token: str = ""
    refresh_token: str = ""
    client_id: str = ""
    client_secret: str = ""
    idp_issuer_url: str = ""
    idp_certificate_authority: Path | None = None
    idp_certificate_authority_data: Data = b""


class AuthProvider(Section):
    name: str
    config: ProviderConfig | None = None


class User(Section):
    token: str = ""
    token_file: File | None = Field(None, alias="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: File | None = None
    client_certificate_data: Data = b""
    client_key: File | None = None
    client_key_data: Data = b""
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None
    as_user: str = Field("", alias="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class Context(Section):
    cluster: str = ""
    user: str = ""
    namespace: str = "default"


class Entry(Model):
    name: str = ""
    cluster: Any = None
    user: Any = None
    context: Any = None


class Config(Section):
    current_context: str = ""
    clusters: tuple[Entry, ...] = ()
    users: tuple[Entry, ...] = ()
    contexts: tuple[Entry, ...] = ()


@dataclass(frozen=True, slots=True)
class Kubeconfig:
    """The first file to define a name, or a current context, wins. Only the entries in use are checked."""

    files: Mapping[Path, Config]

    @classmethod
    def read(cls, *paths: Path) -> "Kubeconfig":
        files = {}
        for path in paths:
            try:
                document = next(scan(decode(path.read_bytes(), str(path)), str(path)), None)
            except Unreadable as error:
                where = f" of {path}" * (len(paths) > 1)
                raise InputError(f"line {error.line}{where}: {error.reason}") from None
            files[path] = validated(Config, document and document.obj, path.name)
        return cls(files)

    @property
    def current_context(self) -> str:
        return next(filter(None, (config.current_context for config in self.files.values())), "")

    def find(self, model: type[M], name: str) -> tuple[M, Path]:
        """A Cluster, User or Context, and the file that holds it."""
        kind = model.__name__.lower()
        for path, config in self.files.items():
            found = [getattr(entry, kind) for entry in getattr(config, f"{kind}s") if entry.name == name]
            if len(found) > 1:
                raise InputError(f"it defines the {kind} {quoted(name)} twice; rename one")
            if found:
                return validated(model, found[0], f"{kind} {quoted(name)}", path.absolute().parent), path
        raise InputError(f"it has no {kind} {quoted(name)}; see `kubectl config get-{kind}s`")


def validated(model: type[M], fields: object, what: str, folder: Path | None = None) -> M:
    try:
        return model.model_validate(fields, context=folder)
    except ValidationError as error:  # its own text quotes the input, which may be a secret
        first = error.errors()[0]
        problem = _EXPECTED.get(first["type"], first["msg"])
        parts = (what, field_path(first["loc"]), problem.removeprefix("Value error, "))
        raise InputError(": ".join(filter(None, parts))) from None


def inline_or_file(data: bytes, file: Path | None) -> bytes:
    return data or (file.read_bytes() if file else b"")
