"""The commands that begin a model."""

import os
import re
from pathlib import Path

import click

from fpgasec.cli.options import PATH, path_option
from fpgasec.cli.outputs import say
from fpgasec.errors import refusal
from fpgasec.files import as_typed, check_outputs, reserved, write_whole
from fpgasec.resources import shipped

_EXAMPLES = {path.stem: path for path in sorted(shipped("models").glob("*.fsml"))}


@click.command(short_help="Write a starter, a shipped example, or a threat file for a draft.")
@click.argument("name", required=False)
@click.option(
    "--example",
    type=click.Choice(list(_EXAMPLES), case_sensitive=False),
    help="Copy this shipped model in place of the starter.",
)
@path_option(
    "--from", "draft", metavar="DESIGN.fsml", help="Write a threat file for this draft by `fpgasec import`."
)
def init_command(name: str | None, example: str | None, draft: Path | None) -> None:
    """Write a commented starter, a shipped example, or a threat file for a draft.

    The file is NAME.fsml: by default design.fsml, the example's own name, or threats.fsml. Nothing is ever
    overwritten.
    """
    if example and draft:
        raise click.UsageError("give --example or --from, not both")
    name = (example or ("threats" if draft else "design")) if name is None else name.removesuffix(".fsml")
    if re.search(r"(^|[/\\])\.*$", name):
        raise refusal(f"'{name}' does not end in a name for the model, such as 'camera'")
    path = Path(f"{name}.fsml")
    with reserved(path):
        write_whole(path, _first_text(path, example, draft))
    say(f"Wrote {path}. Next: fpgasec solve {as_typed(path)}")


def _first_text(path: Path, example: str | None, draft: Path | None) -> str:
    if draft:
        from fpgasec.exchange.vivado.threats import threats_text

        return threats_text(draft, path)
    if example:
        return _EXAMPLES[example].read_text(encoding="utf-8")
    text = Path(__file__).with_name("starter.fsml").read_text(encoding="utf-8")
    # The capital letter keeps the name apart from the reserved words.
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", path.stem))
    return text.replace("design Starter", f"design {name}") if name.isidentifier() else text


def _assignments(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, Path]]:
    pairs = [value.partition("=") for value in values]
    if not all(slot and file for slot, _, file in pairs):
        raise click.BadParameter("write it as SLOT=FILE, such as pr_0=uart.hwh")
    # Not every shell expands a ~ after the equals sign.
    return [(slot, Path(os.path.expanduser(file))) for slot, _, file in pairs]  # noqa: PTH111 (never raises)


@click.command()
@click.argument("top", type=PATH, metavar="TOP.hwh|.xsa|.hdf")
@click.argument("others", type=PATH, nargs=-1, metavar="[PARTIAL|CONSTRAINTS.xdc|FOLDER]...")
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT.fsml", help="Where the draft goes.")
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
def import_command(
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
    from fpgasec.exchange.vivado.draft import make_draft
    from fpgasec.exchange.vivado.hardware import read_hardware
    from fpgasec.exchange.vivado.inputs import find_inputs
    from fpgasec.exchange.vivado.summary import summary_text
    from fpgasec.exchange.vivado.text import draft_text
    from fpgasec.syntax.diagnostics import harmless

    inputs = find_inputs(top, others, assigned)
    check_outputs([output], inputs.files(), are_models=True)
    if output.exists() and not force:
        raise refusal(f"{output} exists already; overwrite it with --force")
    hardware = read_hardware(inputs, partitions)
    draft = make_draft(hardware, group=group, more_io=more_io)
    write_whole(output, draft_text(draft))
    for gap in hardware.gaps:
        click.echo(harmless(f"warning: {gap.statement}"), err=True)
    source = hardware.top
    say(f"Wrote {output}: {source.name}, Vivado {source.vivado}, {source.family} {source.device}.")
    click.echo(summary_text(draft), nl=False)
    say(f"Next: fpgasec init --from {as_typed(output)}")
