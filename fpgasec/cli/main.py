"""The `fpgasec` command. Each subcommand is `command` in the module of its name, imported only when run."""

import glob
import importlib
import itertools
import keyword
import os
import sys

import click

from fpgasec.errors import ExitStatus, InputError
from fpgasec.version import VERSION

COMMANDS_BY_TASK = {
    "Write a model": {
        "init": "Write a starter, a shipped example, or a threat file for a draft.",
        "import": "Draft a model from Vivado hand-off files.",
        "check": "Report every mistake in models.",
        "fmt": "Lay models out in the one standard way.",
        "show": "Print what the tool understood of a model.",
        "lsp": "Run the language server for an editor.",
    },
    "Find attacks": {
        "solve": "Prove each scenario's cheapest attack.",
        "analyse": "Prove it, and run Q-learning beside the proof.",
    },
    "Decide what to fix": {
        "review": "Write one dossier for a review board.",
        "harden": "Find the cheapest mitigations that meet every requirement.",
        "sensitivity": "Show how the result depends on each number.",
        "sweep": "Solve many draws of the uncertain numbers.",
        "diff": "Say which attacks got cheaper between two models.",
        "calibrate": "Learn success rates from records of attempts.",
    },
    "Hand over": {
        "report": "Render saved results again.",
        "compile": "Write the decision process as a Python module.",
        "export": "Write the model for PRISM, a PDDL planner or Graphviz.",
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for commands in COMMANDS_BY_TASK.values() for name in commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = importlib.import_module(f"fpgasec.cli.{module}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        return name, command, expand_wildcards(command, words) if command and os.name == "nt" else words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for task, commands in COMMANDS_BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])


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
