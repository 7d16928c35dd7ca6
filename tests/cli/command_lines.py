"""Every command with every output form, for one model. The forms are read from the commands themselves."""

from pathlib import Path

import click

from fpgasec import InputError, load
from fpgasec.cli.main import cli

WITHOUT_A_MODEL = {"init", "import", "lsp"}
# What keeps a command short, or makes it do more, where it has the option.
SETTINGS = {"--jobs": 1, "--samples": 4, "--episodes": 20, "--effort": 0.001, "--alternatives": 1}
FILE_FORMS = ("OUT", "OUT.json", "DIR")


def command_lines(model: Path, folder: Path, seconds: float):
    """Yields the words of each command line. Later ones read what earlier ones wrote in `folder`."""
    context = click.Context(cli)

    def with_every_file(name, *arguments, label=None):
        """The terminal's report, and each file that the command can write."""
        words = [name, *arguments]
        for option in cli.get_command(context, name).params:
            flag = option.opts[-1]
            if flag in (settings := SETTINGS | {"--time-limit": seconds}):
                words += [flag, settings[flag]]
            elif option.metavar in FILE_FORMS and flag not in words:
                words += [flag, folder / f"{label or name}.{flag.lstrip('-')}"]
        return words

    def has_option(name, flag):
        return any(flag in option.opts for option in cli.get_command(context, name).params)

    special = {
        "fmt": [["fmt", "--check", model]],
        "diff": [with_every_file("diff", model, model)],
        "compile": [["compile", model, "-o", folder / "module.py"], ["show", folder / "module.py"]],
        "export": [["export", model, "--to", form, "-o", folder / form] for form in ("prism", "pddl", "dot")],
        "calibrate": [["calibrate", model, *_records(model, folder), "-o", folder / "calibrated.fsml"]],
        "report": [with_every_file("report", folder / "solve.save"), ["report", folder / "analyse.save"]],
    }
    for name in sorted(
        set(cli.list_commands(context)) - WITHOUT_A_MODEL, key=lambda name: (name == "report", name)
    ):
        yield from special.get(name) or [with_every_file(name, model)]
        if has_option(name, "--budget"):
            yield with_every_file(name, model, "--budget", 50, label=f"{name}-budget")
    yield ["report", folder / "analyse.save", "--json"]
    yield ["report", folder / "review.save", "--html", folder / "again.html"]


def _records(model, folder):
    path = folder / "records.csv"
    try:
        design = load(model)
    except InputError:
        return [path]
    rows = "".join(f'"{action.name}",1,3\n' for action in design.actions[:: len(design.actions) // 5 + 1])
    path.write_text(f"action,successes,attempts\n{rows}", encoding="utf-8")
    return [path, "--scenario", design.scenarios[0].name]
