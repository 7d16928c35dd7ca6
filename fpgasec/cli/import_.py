"""`fpgasec import`."""

import os
from pathlib import Path

import click

from fpgasec.errors import InputError
from fpgasec.exchange.vivado.draft import make_draft
from fpgasec.exchange.vivado.hardware import read_hardware
from fpgasec.exchange.vivado.reading import handoffs_in
from fpgasec.exchange.vivado.summary import summary_lines, warnings
from fpgasec.exchange.vivado.text import draft_text
from fpgasec.files import check_outputs, write_whole
from fpgasec.results.wording import printable

_PATH = click.Path(path_type=Path, readable=False)


def _assignments(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, Path]]:
    pairs = [value.partition("=") for value in values]
    if not all(slot and file for slot, _, file in pairs):
        raise click.BadParameter("write it as SLOT=FILE, such as pr_0=uart.hwh")
    # Not every shell expands a ~ after the equals sign.
    return [(slot, Path(os.path.expanduser(file))) for slot, _, file in pairs]  # noqa: PTH111 (never raises)


@click.command()
@click.argument("top", type=_PATH, metavar="TOP.hwh|TOP.xsa")
@click.argument("partials", type=_PATH, nargs=-1, metavar="[PARTIAL.hwh|FOLDER]...")
@click.option("-o", "--output", type=_PATH, required=True, metavar="OUT.fsml", help="Where the draft goes.")
@click.option(
    "--partial",
    "assigned",
    multiple=True,
    callback=_assignments,
    metavar="SLOT=FILE",
    help="Say which partition a partial file, or a folder of them, is for. Repeatable.",
)
@click.option("--group", is_flag=True, help="Merge the static blocks of each top-level hierarchy.")
@click.option(
    "--io",
    "more_io",
    multiple=True,
    metavar="BLOCK",
    help="Make this block an io, although the hand-off shows no pin of it. Repeatable.",
)
@click.option("--force", is_flag=True, help="Overwrite the output if it exists.")
def command(
    top: Path,
    partials: tuple[Path, ...],
    output: Path,
    assigned: list[tuple[str, Path]],
    group: bool,
    more_io: tuple[str, ...],
    force: bool,
) -> None:
    """Draft a model from Vivado hand-off files.

    The draft holds structure only. Keep scenarios in a file that imports it, and import again with --force
    when the hardware changes.
    """
    placed = [(slot, file) for slot, path in assigned for file in handoffs_in(path)]
    settled = {os.path.realpath(path) for path in (top, *(file for _, file in placed))}
    found = [file for path in partials for file in handoffs_in(path)]
    check_outputs([output], [top, *found, *(file for _, file in placed)], are_models=True)
    if output.exists() and not force:
        raise InputError(printable(f"error: {output} exists already; overwrite it with --force"))
    hardware = read_hardware(top, [file for file in found if os.path.realpath(file) not in settled], placed)
    draft = make_draft(hardware, group=group, more_io=more_io)
    write_whole(output, draft_text(draft))
    for warning in warnings(hardware):
        click.echo(f"warning: {warning}", err=True)
    source = hardware.top
    click.echo(
        printable(f"Wrote {output}: {source.name}, Vivado {source.vivado}, {source.family} {source.device}.")
    )
    click.echo("\n".join(summary_lines(draft)))
