"""`fpgasec check`: every mistake in some models."""

from pathlib import Path

import click

from fpgasec.cli.options import find_model
from fpgasec.errors import ExitStatus
from fpgasec.files import check_outputs, write_whole
from fpgasec.model.design import Design
from fpgasec.model.load import check_file
from fpgasec.results.wording import counted, printable
from fpgasec.syntax.diagnostics import Diagnostic, render


@click.command("check")
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--sarif",
    metavar="OUT",
    type=click.Path(path_type=Path, readable=False),
    help="Also write the errors and warnings as SARIF, for code scanning.",
)
def command(files: tuple[Path, ...], sarif: Path | None) -> ExitStatus:
    """Report every mistake in models.

    Without FILE, it takes the one .fsml file in this folder. Errors and warnings go to standard error. The
    exit status is 2 if there is an error, and otherwise 0.
    """
    files = files or (find_model(None),)
    # Models that share an import share its mistakes.
    found: dict[str, Diagnostic] = {}
    outputs, inputs = [sarif] if sarif else [], list(files)
    check_outputs(outputs, inputs)
    for path in files:
        model = check_file(path)
        inputs += model.parsed.imported.values()
        for diagnostic in model.diagnostics:
            if (text := render(diagnostic)) not in found:
                found[text] = diagnostic
                click.echo(f"{text}\n", err=True)
        if model.design:
            click.echo(printable(f"{path}: ok, {_summary(model.design)}"))
    if sarif:
        from fpgasec.report.sarif import render_diagnostics_sarif

        check_outputs(outputs, inputs)
        write_whole(sarif, render_diagnostics_sarif(found.values()))
    errors = sum(diagnostic.severity == "error" for diagnostic in found.values())
    if found:
        click.echo(f"{counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}", err=True)
    return ExitStatus.BAD_INPUT if errors else ExitStatus.DONE


def _summary(design: Design) -> str:
    parts = {
        "slot": design.slots,
        "module": design.modules,
        "action": design.actions,
        "scenario": design.scenarios,
    }
    return ", ".join(counted(len(items), noun) for noun, items in parts.items())
