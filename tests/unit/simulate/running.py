"""Running `simulate`, and reading a trace."""

from pathlib import Path

from click.testing import CliRunner

from scalegate.cli.simulate.command import simulate
from scalegate.traces import Dialect, parse_trace

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples" / "simulate"


def run(*arguments, trace="Time,a\n0,10\n60,20\n600,20\n"):
    source = [] if trace is None else ["--trace", "-"]
    result = CliRunner().invoke(
        simulate, [*source, *map(str, arguments)], input=trace, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result


def read(text, **dialect):
    return parse_trace(text, "t.csv", Dialect(**dialect))
