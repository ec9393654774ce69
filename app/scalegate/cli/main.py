"""The `scalegate` command. Each subcommand is imported only when it is asked for."""

import pkgutil
import sys

import click

from scalegate.decisions.errors import InputError
from scalegate.decisions.text import printable

COMMANDS = {
    "check": "scalegate.cli.check.command:check",
    "doctor": "scalegate.cli.doctor.command:doctor",
    "explain": "scalegate.cli.explain.command:explain",
    "serve": "scalegate.cli.serve.command:serve",
    "simulate": "scalegate.cli.simulate.command:simulate",
    "status": "scalegate.cli.status:status",
}
COULD_NOT_RUN = 2


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = pkgutil.resolve_name(COMMANDS[cmd_name])
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="scalegate")
def scalegate() -> None:
    """Admission, eviction and fleet webhooks that keep Kubernetes scaling safe."""


def main() -> None:
    """Run a command. Whatever the user can fix ends in one line and exit status 2."""
    try:
        sys.exit(scalegate.main(prog_name="scalegate", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        click.echo(f"scalegate: {printable(error.format_message())}", err=True)
    except InputError as error:
        click.echo(f"scalegate: {printable(str(error))}", err=True)
    except click.Abort:
        sys.exit(130)
    sys.exit(COULD_NOT_RUN)
