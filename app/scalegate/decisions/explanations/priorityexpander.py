"""What cluster-autoscaler makes of a PriorityExpander's output."""

from collections.abc import Collection, Iterator

from scalegate.decisions.kube.patterns import compile_pattern
from scalegate.decisions.specs.priorityexpander import PrioritiesError, read_priorities
from scalegate.decisions.tables import columns


def explain_output(output: str, group_names: Collection[str]) -> Iterator[str]:
    yield "Writes these priorities:"
    yield ""
    yield from (f"  {line}" for line in output.splitlines())
    yield ""
    try:
        priorities = read_priorities(output)
        ranked = [
            (priority, compile_pattern(pattern))
            for priority in sorted(priorities, reverse=True)
            for pattern in priorities[priority]
        ]
    except (PrioritiesError, ValueError) as error:
        yield f"warning: cluster-autoscaler will ignore this output: {error} [priorityexpander/output]"
        return
    ranks = {
        name: next((rank for rank, pattern in ranked if pattern.search(name)), None) for name in group_names
    }
    rows = sorted(ranks.items(), key=lambda row: (row[1] is None, -(row[1] or 0), row[0]))
    if rows:
        yield from columns(
            [("NODE GROUP", "PRIORITY"), *((name, "none" if rank is None else rank) for name, rank in rows)]
        )
