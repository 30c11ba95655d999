"""The `guardhook` command. Subcommand NAME is `command` in cli/NAME.py, imported only when it is used."""

import errno
import importlib
import io
import sys
import traceback
from pathlib import Path
from typing import Any

import click

from guardhook.errors import GuardError

SECTIONS = {
    "Set up": ("install", "uninstall", "doctor", "config", "trust"),
    "Try it": ("demo", "check", "replay", "rules"),
    "See what happened": ("explain", "sessions", "log", "report"),
    "Decide on a hold": ("approve", "decline", "release", "decisions", "keys"),
    "Run by the agent": ("hook",),
}
COMMANDS = [name for names in SECTIONS.values() for name in names]


class Crash(click.ClickException):
    exit_code = 70  # EX_SOFTWARE

    def __init__(self, error: Exception) -> None:
        # The exception's own text may quote an event, and so a secret: name only its type and place.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = "/".join(Path(frame.filename).parts[-2:])
        super().__init__(
            f"guardhook failed with {type(error).__name__} at {place}:{frame.lineno}. This is a bug: please report "
            "this line, with the command that you ran and the output of `guardhook --version`."
        )


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"guardhook.cli.{cmd_name}").command
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(args[0], COMMANDS, n=1))
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:{width}}", each.get_short_help_str(64)) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        """The one outer handler: an expected failure is its message, anything else is a bug."""
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()  # here, where a closed pipe can still be handled
            return result
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except GuardError as error:
            raise _failure(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # click leaves quietly
                raise
            raise _failure(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
        except Exception as error:
            raise Crash(error) from error


def _failure(message: str) -> click.ClickException:
    from guardhook.content.masking import one_line

    return click.ClickException("\n".join(one_line(line, 2000) for line in message.split("\n")))


@click.group("guardhook", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="guardhook", prog_name="guardhook", message="%(prog)s %(version)s")
def main() -> None:
    """Stops a coding agent from leaking secrets or doing irreversible harm after it reads hostile content.

    Start with `guardhook demo`, then `guardhook install`.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # event text may not fit the terminal's encoding
