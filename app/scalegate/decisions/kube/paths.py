"""Where a field is in an object."""


class Key(str):
    """A step into a map with free keys, which Kubernetes writes in brackets: `metadata.labels[app]`."""

    __slots__ = ()


Steps = tuple[str | int, ...]


def field_path(steps: Steps) -> str:
    """Steps in Kubernetes notation, such as `spec.policy.chain[0].id`."""
    parts = (f"[{step}]" if isinstance(step, int | Key) else f".{step}" for step in steps)
    return "".join(parts).removeprefix(".")
