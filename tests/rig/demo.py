"""Plans and drains a pool of twelve nodes, on a real control plane with the real scheduler."""

import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console

from tests.rig.pool import scheduled_plane
from tests.rig.upgrades import SELECTOR, Estate

UPGRADE = 'echo "upgrading $NODE"; sleep 3'


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console = Console(highlight=False, markup=False)
    console.print("Starting etcd, kube-apiserver, the scheduler and the controllers on loopback.")
    with tempfile.TemporaryDirectory() as folder, scheduled_plane(Path(folder)) as cluster:
        console.print("Filling 12 nodes in 3 zones: three databases on local disks, a Deployment, 4 budgets.")
        with Estate(cluster, 4, startup=2, shutdown=1) as estate, estate.webhook():
            words = ["drain", "-l", SELECTOR, "--action-time=3s", "--yes", "--exec", UPGRADE]
            console.print(f"\n$ scalegate {shlex.join(words)}\n", style="bold")
            status = subprocess.run(estate.command(*words), check=False).returncode
            estate.wait_whole()
            evicted = sum(witness.disruptions for witness in estate.witnesses.values())
            broken = f"broke a budget {len(estate.breaches)} times"
            console.print(f"\nA witness on etcd saw {evicted} database pods go. The drain {broken}.")
            return 1 if status or estate.breaches else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
