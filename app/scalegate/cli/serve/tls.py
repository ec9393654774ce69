"""The flags that say where the TLS port's certificate comes from."""

from datetime import timedelta
from pathlib import Path

import click

from scalegate.decisions.kube.durations import parse_duration

FILE = click.Path(dir_okay=False, path_type=Path)
SHORTEST_LIFETIME = timedelta(seconds=10)


def lifetime(text: str) -> timedelta:
    length = timedelta(microseconds=parse_duration(text) // 1000)
    if length < SHORTEST_LIFETIME:
        raise ValueError(f"{text} leaves no time to renew; use at least 10s")
    return length


FLAGS = [
    click.Option(["--tls-cert"], type=FILE, help="PEM certificate chain to serve. Reloaded when it changes."),
    click.Option(["--tls-key"], type=FILE, help="PEM private key of --tls-cert."),
    click.Option(
        ["--tls-client-ca"], type=FILE, help="Accept only TLS clients certified by a CA in this file."
    ),
    click.Option(
        ["--tls-secret"],
        metavar="NAMESPACE/NAME",
        help="Instead of files, issue and renew certificates, and share them through this Secret.",
    ),
    click.Option(["--tls-host"], metavar="NAME", help="The DNS name in a self-managed certificate."),
    click.Option(
        ["--tls-lifetime"], type=lifetime, default="2160h", help="How long a self-managed certificate lasts."
    ),
    click.Option(["--tls-ca-lifetime"], type=lifetime, default="87600h", help="How long its CA lasts."),
    click.Option(
        ["--webhook-configuration"],
        metavar="NAME",
        help="The ValidatingWebhookConfiguration that calls this server. It says what is covered, "
        "and with --tls-secret its caBundle is kept current.",
    ),
    click.Option(
        ["--mutating-webhook-configuration"],
        metavar="NAME",
        help="The MutatingWebhookConfiguration that pins evictions. "
        "With --tls-secret its caBundle is kept current.",
    ),
]
