"""`fpgasec init`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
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
    with _reserved(path):
        write_whole(path, _text(path, example, draft))
    click.echo(printable(f"Wrote {path}. Next: fpgasec solve {as_typed(path)}"))


def _text(path: Path, example: str | None, draft: Path | None) -> str:
    if draft:
        from fpgasec.exchange.vivado.threats import threats_text

        return threats_text(draft, path)
    if example:
        return _EXAMPLES[example].read_text(encoding="utf-8")
    text = Path(__file__).with_name("starter.fsml").read_text(encoding="utf-8")
    # The capital letter keeps the name apart from the reserved words.
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", path.stem))
    return text.replace("design Starter", f"design {name}") if name.isidentifier() else text


@contextmanager
def _reserved(path: Path) -> Iterator[None]:
    """Create an empty file that did not exist, and remove it if filling it fails."""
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
        yield
    except BaseException:
        path.unlink()
        raise
