"""Installs the tests' programs into `.tools/`.

etcd, the Kubernetes control plane, kubectl and helm come from conda-forge. Its Prometheus has no promtool,
so those two are unpacked from Debian's or Ubuntu's packages. On another system, put them on the PATH.
"""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KUBERNETES = os.environ.get("KUBERNETES", "1.34")
PREFIX = ROOT / ".tools" / KUBERNETES
PROMETHEUS = ROOT / ".tools" / "prometheus"


def tool(name):
    places = [PREFIX / "bin"]
    if name in ("prometheus", "promtool"):
        places = [PROMETHEUS / "usr" / "bin", *os.get_exec_path()]
    if path := shutil.which(name, path=os.pathsep.join(map(str, places))):
        return path
    raise FileNotFoundError(f"{places[0] / name} is missing; run `make tools`")


def unpack_prometheus():
    """With package lists of its own, so that it needs no root, and installs and starts no service."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lists", "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
        subprocess.run([*apt, "update"], check=True)
        # Only later releases have a package of its own for promtool.
        subprocess.run([*apt, "download", "?name(^prometheus$)|?name(^promtool$)"], cwd=folder, check=True)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, PROMETHEUS], check=True)


async def install():
    import rattler

    specs = [
        f"kubernetes-server {KUBERNETES}.*",
        f"kubernetes-client {KUBERNETES}.*",
        "etcd",
        "kubernetes-helm 4.*",
    ]
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=PREFIX, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install())
    if shutil.which("apt-get") and not PROMETHEUS.exists():
        unpack_prometheus()
