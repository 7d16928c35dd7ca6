"""`fpgasec fmt`: lay models out in the one standard way."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from fpgasec.errors import ExitStatus, InputError
from fpgasec.files import check_outputs, write_whole
from fpgasec.results.wording import printable
from fpgasec.syntax.formatter import format_text
from fpgasec.syntax.reading import SUFFIX, Unreadable, read_text


@click.command("fmt")
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(path_type=Path, readable=False)
)
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if a file would change.")
def command(paths: tuple[Path, ...], check: bool) -> ExitStatus:
    """Lay models out in the one standard way.

    A folder stands for the .fsml files in and below it, hidden ones aside. A file that does not parse is
    left as it is, and makes the exit status 2.
    """
    status = ExitStatus.DONE
    for path in dict.fromkeys(file for given in paths for file in _files(given)):
        try:
            is_changed = _format(path, write=not check)
        except InputError as error:
            unread = printable(f"error: cannot read {path}: {error}")
            click.echo(unread if isinstance(error, Unreadable) else error, err=True)
            status = ExitStatus.BAD_INPUT
            continue
        if is_changed:
            click.echo(printable(f"{'would reformat' if check else 'reformatted'} {path}"))
            status = max(status, ExitStatus.VIOLATED if check else ExitStatus.DONE)
    return status


def _files(path: Path) -> Iterator[Path]:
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
        raise InputError(printable(f"error: there is no {SUFFIX} file in the folder {path}"))
    yield from found


def _format(path: Path, write: bool) -> bool:
    """Whether the file was not yet in the layout."""
    text = read_text(path)
    formatted = format_text(text, str(path))
    if write and formatted != text:
        check_outputs([path], are_models=True)
        write_whole(path, formatted)
    return formatted != text
