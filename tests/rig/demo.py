"""Drains a node in each of three zones at once, on a real control plane, and shows them taking turns."""

import signal
import sys
import tempfile
import time
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from tests.rig.drains import Site, controlled_plane

COLOURS = {"ready": "green", "terminating": "red", "missing": "red", "starting": "yellow"}
PATIENCE = 300


def picture(site, drains):
    table = Table("zone", "pods", "kubectl drain", box=None)
    for (zone, pods), drain in zip(site.witness.zones.items(), drains, strict=True):
        states = {pod: site.witness.states[pod] for pod in pods}
        shown = Text("\n").join(Text(f"{pod} {state:11}", COLOURS[state]) for pod, state in states.items())
        table.add_row(zone, shown, Text(last_word(drain)))
    table.columns[1].no_wrap = True
    return Group(Text(), table, Text(), Text(tally(site.witness), "bold"))


def last_word(drain):
    lines = [line for line in drain.output.splitlines() if not line.startswith("evicting pod")]
    before, refused, reason = (lines or [""])[-1].partition("denied the request: ")
    return f"waiting: {reason}" if refused else before


def tally(witness):
    return f"{witness.disruptions} pods evicted; the budget was broken {len(witness.breaches)} times"


def follow(console, site):
    drains, started = site.drain_every_zone(), time.monotonic()
    told, done = dict(site.witness.states), False
    with Live(console=console, auto_refresh=False) as live:
        while not done:
            time.sleep(0.2)
            done = sum(drain.finished() for drain in drains) == len(drains) and site.witness.all_ready()
            if (elapsed := time.monotonic() - started) > PATIENCE:
                sys.exit(f"the drains did not finish within {PATIENCE} s")
            for pod, state in dict(site.witness.states).items():
                if told[pod] != state:
                    told[pod] = state
                    console.print(f"{elapsed:5.1f} s  {pod} {state}", style=COLOURS[state])
            live.update(picture(site, drains), refresh=True)
    console.print()


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console = Console(highlight=False)
    console.print("Starting etcd, kube-apiserver and kube-controller-manager on loopback.")
    with tempfile.TemporaryDirectory() as folder, controlled_plane(Path(folder)) as cluster:
        console.print("Starting two scalegate replicas and a database in three zones, with a budget of 1.")
        with Site(cluster, "--settle-seconds=2", namespace="demo", startup=2) as site:
            console.print("Running kubectl drain on one node of each zone, all at once.")
            follow(console, site)
            return 1 if site.witness.breaches else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
