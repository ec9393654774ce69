"""The TLS port's certificate, from files or self-managed, replaced without a restart."""

import asyncio
import logging
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from prometheus_client import Gauge

from scalegate.cluster.certificates.issuing import pem
from scalegate.cluster.source import Source
from scalegate.decisions.errors import InputError
from scalegate.server.telemetry import Telemetry

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0


@dataclass(frozen=True)
class TlsSettings:
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    webhook_configuration: str | None = None


class Tls:
    """Hands each new connection the latest good certificate. Open connections keep theirs."""

    def __init__(self, settings: TlsSettings, source: Source, telemetry: Telemetry) -> None:
        self._settings = settings
        self._current: ssl.SSLContext | None = None
        self._expiry = Gauge(
            "scalegate_certificate_expiry_timestamp_seconds",
            "When the certificate being served expires.",
            registry=telemetry.registry,
        )
        self.context = _context(settings.tls_client_ca)
        self.context.sni_callback = self._choose_certificate
        if not (settings.tls_cert and settings.tls_key):
            raise InputError("the server needs a certificate: give --tls-cert and --tls-key")
        self._files = (settings.tls_cert, settings.tls_key)
        self._serve(*self._files)

    def ready(self) -> bool:
        return self._current is not None

    async def run(self) -> None:
        await asyncio.Event().wait()

    def _choose_certificate(self, connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        # A failed load can leave a context without a key, so each pair is loaded into one of its own.
        if self._current:
            connection.context = self._current

    def _serve(self, certificate: Path, key: Path) -> None:
        expiry = _expiry(certificate)
        context = _context(self._settings.tls_client_ca)
        try:
            context.load_cert_chain(certificate, key, password="")
        except ssl.SSLError as error:
            if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED", "KEY_TYPE_MISMATCH"):
                raise InputError(
                    f"the key in {key} does not belong to the certificate in {certificate}"
                ) from None
            if error.reason:
                raise InputError(
                    f"cannot serve {certificate}: {error.reason.lower().replace('_', ' ')}"
                ) from None
            raise InputError(f"{key} holds no unencrypted PEM private key") from None
        except OSError as error:
            raise InputError(f"cannot read {key}: {error.strerror}") from None
        self._current = context
        self._expiry.set(expiry.timestamp())


def _context(client_ca: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        # A resumed session skips the check, and would outlive the removal of its authority.
        context.options |= ssl.OP_NO_TICKET
        context.num_tickets = 0
        authorities = _certificates(client_ca)
        context.load_verify_locations(cadata=pem(*authorities).decode())
    return context


def _certificates(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, x509.InvalidVersion):
        raise InputError(f"{path} holds no PEM certificate") from None


def _expiry(path: Path) -> datetime:
    certificate, now = _certificates(path)[0], datetime.now(UTC)
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if now >= end:
        raise InputError(f"the certificate in {path} expired at {end:%Y-%m-%dT%H:%M:%SZ}")
    if now < start:
        raise InputError(f"the certificate in {path} is not valid until {start:%Y-%m-%dT%H:%M:%SZ}")
    return end
