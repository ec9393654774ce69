"""The fleet door's flags."""

import click

FLAGS = [
    click.Option(
        ["--fleet-allow-host"],
        multiple=True,
        metavar="HOST[:PORT]",
        help="A host that Webhook and Wasm policies may call, or *.DOMAIN. Repeatable; none by default.",
    ),
    click.Option(
        ["--fleet-call-seconds"],
        type=click.FloatRange(0, 11, min_open=True),
        default=5,
        help="How long one Webhook or Wasm policy may take.",
    ),
    click.Option(
        ["--fleet-wasm-processes"],
        type=click.IntRange(1),
        default=4,
        help="The most child processes for Wasm policies. Each holds one module.",
    ),
]
