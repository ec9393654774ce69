"""Installs etcd, the Kubernetes control plane, kubectl and helm from conda-forge into `.tools/`."""

import asyncio
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KUBERNETES = os.environ.get("KUBERNETES", "1.34")
PREFIX = ROOT / ".tools" / KUBERNETES


def tool(name):
    path = PREFIX / "bin" / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; run `make tools`")
    return str(path)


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
