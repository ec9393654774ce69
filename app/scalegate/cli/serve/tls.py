"""The flags that say where the TLS port's certificate comes from."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)

FLAGS = [
    click.Option(["--tls-cert"], type=FILE, help="PEM certificate chain to serve. Reloaded when it changes."),
    click.Option(["--tls-key"], type=FILE, help="PEM private key of --tls-cert."),
    click.Option(
        ["--tls-client-ca"],
        type=FILE,
        help="Accept on the TLS port only clients certified by a CA in this file.",
    ),
    click.Option(
        ["--webhook-configuration"],
        metavar="NAME",
        help="The ValidatingWebhookConfiguration that calls this server.",
    ),
]
