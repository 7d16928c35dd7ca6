"""The `fpgasec` command. A subcommand's module is imported on use, and each function imports its own work."""

import glob
import importlib
import itertools
import os
import sys

import click

from fpgasec.errors import ExitStatus, InputError
from fpgasec.version import VERSION

# For each heading of the help, its modules and their commands.
_TASKS = {
    "Write a model": {"drafting": ["init", "import"], "authoring": ["check", "fmt", "show", "lsp"]},
    "Find attacks": {"attacks": ["solve", "analyse"]},
    "Decide what to fix": {"decisions": ["review", "harden", "sensitivity", "sweep", "diff", "calibrate"]},
    "Hand over": {"handover": ["report", "compile", "export"]},
}
_HOMES = {name: module for modules in _TASKS.values() for module, names in modules.items() for name in names}


def _command(name: str) -> click.Command:
    command: click.Command = getattr(
        importlib.import_module(f"fpgasec.cli.{_HOMES[name]}"), f"{name}_command"
    )
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in _HOMES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        return name, command, expand_wildcards(command, words) if command and os.name == "nt" else words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _HOMES))
        for task, modules in _TASKS.items():
            names = itertools.chain(*modules.values())
            with formatter.section(task):
                formatter.write_dl(
                    [(name.ljust(width), _command(name).get_short_help_str(80)) for name in names]
                )


def expand_wildcards(command: click.Command, words: list[str]) -> list[str]:
    """Expand `*` and `?` in a command's arguments, which the shells of Windows leave to the program.

    The values of options stay as they are, since a quoted pattern arrives without its quotes.
    """
    options = [each for each in command.params if isinstance(each, click.Option) and not each.is_flag]
    with_a_value = {name for option in options for name in option.opts}
    expanded = []
    for before, word in itertools.pairwise(["", *words]):
        is_pattern = before not in with_a_value and ("*" in word or "?" in word)
        matches = glob.glob(word.replace("[", "[[]"), recursive=True) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [word]
    return expanded


@click.group("fpgasec", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="fpgasec")
def cli() -> None:
    """Design-time security analysis of partially reconfigurable FPGAs."""


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status. A command returns its own, or None for success."""
    try:
        with cli.make_context("fpgasec", arguments) as context:
            status: int | None = cli.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return ExitStatus.BAD_INPUT
    except InputError as error:
        from fpgasec.results.wording import printable

        click.echo("\n".join(map(printable, str(error).split("\n"))), err=True)
        return ExitStatus.BAD_INPUT
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except Exception as fault:
        if os.environ.get("FPGASEC_TRACEBACK"):
            raise
        click.echo(f"fpgasec failed through a fault of its own: {fault!r}", err=True)
        click.echo("Run it again with FPGASEC_TRACEBACK=1 for the details to report.", err=True)
        return ExitStatus.FAULT
    return status or ExitStatus.DONE
