"""`fpgasec import`."""

import os
from pathlib import Path

import click

from fpgasec.errors import InputError
from fpgasec.exchange.vivado.draft import make_draft
from fpgasec.exchange.vivado.hardware import read_hardware
from fpgasec.exchange.vivado.inputs import find_inputs
from fpgasec.exchange.vivado.summary import summary_text
from fpgasec.exchange.vivado.text import draft_text
from fpgasec.files import as_typed, check_outputs, write_whole
from fpgasec.results.wording import printable
from fpgasec.syntax.diagnostics import harmless

_PATH = click.Path(path_type=Path, readable=False)


def _assignments(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, Path]]:
    pairs = [value.partition("=") for value in values]
    if not all(slot and file for slot, _, file in pairs):
        raise click.BadParameter("write it as SLOT=FILE, such as pr_0=uart.hwh")
    # Not every shell expands a ~ after the equals sign.
    return [(slot, Path(os.path.expanduser(file))) for slot, _, file in pairs]  # noqa: PTH111 (never raises)


@click.command()
@click.argument("top", type=_PATH, metavar="TOP.hwh|.xsa|.hdf")
@click.argument("others", type=_PATH, nargs=-1, metavar="[PARTIAL|CONSTRAINTS.xdc|FOLDER]...")
@click.option("-o", "--output", type=_PATH, required=True, metavar="OUT.fsml", help="Where the draft goes.")
@click.option(
    "--partial",
    "assigned",
    multiple=True,
    callback=_assignments,
    metavar="SLOT=FILE",
    help="Say which partition a partial file, or a folder of them, is for. Repeatable.",
)
@click.option(
    "--partition",
    "partitions",
    multiple=True,
    metavar="BLOCK",
    help="Make this block or hierarchy a partition, as HD.RECONFIGURABLE in an .xdc file does. Repeatable.",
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
    others: tuple[Path, ...],
    output: Path,
    assigned: list[tuple[str, Path]],
    partitions: tuple[str, ...],
    group: bool,
    more_io: tuple[str, ...],
    force: bool,
) -> None:
    """Draft a model from Vivado hand-off files.

    The draft holds structure only. Keep scenarios in a file that imports it, such as `fpgasec init --from`
    writes, and import again with --force when the hardware changes.
    """
    inputs = find_inputs(top, others, assigned)
    check_outputs([output], inputs.files(), are_models=True)
    if output.exists() and not force:
        raise InputError(printable(f"error: {output} exists already; overwrite it with --force"))
    hardware = read_hardware(inputs, partitions)
    draft = make_draft(hardware, group=group, more_io=more_io)
    write_whole(output, draft_text(draft))
    for gap in hardware.gaps:
        click.echo(harmless(f"warning: {gap.statement}"), err=True)
    source = hardware.top
    click.echo(
        printable(f"Wrote {output}: {source.name}, Vivado {source.vivado}, {source.family} {source.device}.")
    )
    click.echo(summary_text(draft), nl=False)
    click.echo(printable(f"Next: fpgasec init --from {as_typed(output)}"))
