"""The commands that help to write a model."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from fpgasec.cli import options
from fpgasec.cli.options import PATH
from fpgasec.cli.outputs import print_outline, say
from fpgasec.errors import ExitStatus, InputError, refusal
from fpgasec.files import check_outputs, write_whole
from fpgasec.results.wording import counted, printable
from fpgasec.syntax.diagnostics import Diagnostic, render
from fpgasec.syntax.reading import SUFFIX, Unreadable, read_text


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...", type=PATH)
@options.path_option("--sarif", help="Also write the errors and warnings as SARIF, for code scanning.")
def check_command(files: tuple[Path, ...], sarif: Path | None) -> ExitStatus:
    """Report every mistake in models.

    Without FILE, it takes the one .fsml file in this folder. Errors and warnings go to standard error. The
    exit status is 2 if there is an error, and otherwise 0.
    """
    from fpgasec.model.load import check_file

    files = files or (options.only_model(),)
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
        if design := model.design:
            parts = design.slots, design.modules, design.actions, design.scenarios
            counts = map(counted, map(len, parts), ("slot", "module", "action", "scenario"))
            say(f"{path}: ok, {', '.join(counts)}")
    if sarif:
        from fpgasec.report.sarif import render_diagnostics_sarif

        check_outputs(outputs, inputs)
        write_whole(sarif, render_diagnostics_sarif(found.values()))
    errors = sum(diagnostic.severity == "error" for diagnostic in found.values())
    if found:
        click.echo(f"{counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}", err=True)
    return ExitStatus.BAD_INPUT if errors else ExitStatus.DONE


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=PATH)
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if a file would change.")
def fmt_command(paths: tuple[Path, ...], check: bool) -> ExitStatus:
    """Lay models out in the one standard way.

    A folder stands for the .fsml files in and below it, hidden ones aside. A file that does not parse is
    left as it is, and makes the exit status 2.
    """
    status = ExitStatus.DONE
    for path in dict.fromkeys(file for given in paths for file in _models_at(given)):
        try:
            is_changed = _format(path, write=not check)
        except InputError as error:
            unread = printable(f"error: cannot read {path}: {error}")
            click.echo(unread if isinstance(error, Unreadable) else error, err=True)
            status = ExitStatus.BAD_INPUT
            continue
        if is_changed:
            say(f"{'would reformat' if check else 'reformatted'} {path}")
            status = max(status, ExitStatus.VIOLATED if check else ExitStatus.DONE)
    return status


def _models_at(path: Path) -> Iterator[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        yield path
        return
    found = [
        file
        for file in sorted(path.rglob(f"*{SUFFIX}"))
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
        # A link may lead out of the folder, to a file that the user never named.
        and not file.is_symlink()
    ]
    if not found:
        raise refusal(f"there is no {SUFFIX} file in the folder {path}")
    yield from found


def _format(path: Path, write: bool) -> bool:
    """Whether the file was not yet in the layout."""
    from fpgasec.syntax.formatter import format_text

    text = read_text(path)
    formatted = format_text(text, str(path))
    if write and formatted != text:
        check_outputs([path], are_models=True)
        write_whole(path, formatted)
    return formatted != text


@click.command()
@options.model
@options.scenarios
def show_command(file: Path, scenarios: tuple[str, ...]) -> None:
    """Print what the tool understood of a model.

    That is its slots, links and events and, for each scenario, every action with its final cost and success
    and the lines that set them.
    """
    from fpgasec.loading import select_scenarios
    from fpgasec.report.design import design_document

    design = options.open_model(file)
    print_outline(design_document(design, select_scenarios(design, scenarios)))


@click.command(short_help="Run the language server for an editor.")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Many clients pass it unasked.
def lsp_command() -> ExitStatus:
    """Run the language server for an editor, over standard input and output.

    The exit status is 1 if the editor leaves without asking for a shutdown.
    """
    from fpgasec.editor.server import serve

    return ExitStatus.DONE if serve() else ExitStatus.VIOLATED
