"""One release's folder."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import yaml

HERE = Path(__file__).parent
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class Release:
    def __init__(self, version):
        self.version, self.folder = version, HERE / version

    def read(self, surface):
        return yaml.load((self.folder / f"{surface}.yaml").read_text(), yaml.CSafeLoader)

    def objects(self):
        """Its cluster, and what it stored, with the times moved as if that had just been stored."""
        stored = json.loads((self.folder / "stored.json").read_text())
        age = datetime.now(UTC) - datetime.fromisoformat(stored["at"])
        moved = TIME.sub(
            lambda time: f"{datetime.fromisoformat(time[0]) + age:%Y-%m-%dT%H:%M:%SZ}",
            json.dumps(stored["objects"]),
        )
        cluster = (self.folder / "cluster.jsonl").read_text().splitlines()
        return [*map(json.loads, cluster), *json.loads(moved)]

    def write_snapshot(self, folder):
        path = folder / "snapshot.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": self.objects()}))
        return path


RELEASES = [Release(path.name) for path in sorted(HERE.glob("[0-9]*"))]
