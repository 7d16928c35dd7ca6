"""`fpgasec init`."""

import re
from pathlib import Path

import click

from fpgasec.errors import InputError
from fpgasec.files import as_typed, write_whole
from fpgasec.resources import shipped
from fpgasec.results.wording import printable

_EXAMPLES = {path.stem: path for path in sorted(shipped("models").glob("*.fsml"))}


@click.command()
@click.argument("name", required=False)
@click.option(
    "--example",
    type=click.Choice(list(_EXAMPLES), case_sensitive=False),
    help="Copy this shipped model in place of the starter.",
)
@click.option(
    "--from",
    "draft",
    type=click.Path(path_type=Path, readable=False),
    metavar="DESIGN.fsml",
    help="Write a threat file for this draft by `fpgasec import`.",
)
def command(name: str | None, example: str | None, draft: Path | None) -> None:
    """Write a commented starter, a shipped example, or a threat file for a draft.

    The file is NAME.fsml: by default design.fsml, the example's own name, or threats.fsml. Nothing is ever
    overwritten.
    """
    if example and draft:
        raise click.UsageError("give --example or --from, not both")
    name = (example or ("threats" if draft else "design")) if name is None else name.removesuffix(".fsml")
    if re.search(r"(^|[/\\])\.*$", name):
        raise InputError(printable(f"error: '{name}' does not end in a name for the model, such as 'camera'"))
    path = Path(f"{name}.fsml")
    if draft:
        from fpgasec.exchange.vivado.threats import threats_text

        text = threats_text(draft, path)
    else:
        text = _EXAMPLES[example].read_text(encoding="utf-8") if example else _starter(path.stem)
    _create(path, text)
    click.echo(printable(f"Wrote {path}. Next: fpgasec solve {as_typed(path)}"))


def _starter(stem: str) -> str:
    text = Path(__file__).with_name("starter.fsml").read_text(encoding="utf-8")
    # The capital letter keeps the name apart from the reserved words.
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", stem))
    return text.replace("design Starter", f"design {name}") if name.isidentifier() else text


def _create(path: Path, text: str) -> None:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise InputError(printable(f"error: {path} exists already; choose another name")) from None
    except OSError as error:
        cause = (
            f"there is no folder {path.parent}" if isinstance(error, FileNotFoundError) else error.strerror
        )
        raise InputError(printable(f"error: cannot write {path}: {cause}")) from None
    try:
        write_whole(path, text)
    except BaseException:
        path.unlink()
        raise
