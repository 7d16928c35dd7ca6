"""The arguments and options that commands share, so that they agree in name and meaning."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fpgasec.errors import InputError
from fpgasec.results.wording import printable
from fpgasec.syntax.diagnostics import listed

if TYPE_CHECKING:
    from fpgasec.model.design import Design

Command = Callable[..., Any]


def _seconds(text: str) -> float:
    seconds: float = click.FLOAT(text)
    if not 0 <= seconds < math.inf:
        raise click.BadParameter(f"{text} is not a number of seconds from 0 up")
    return seconds


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d*)?|\.\d+) ?([KMGT])(?:I?B)?", text.strip().upper())
    size = int(float(found[1]) * 1024 ** ("KMGT".index(found[2]) + 1)) if found else 0
    if not size:
        raise click.BadParameter(f"{text!r} is not a size with a unit, such as 500MB or 2GB")
    return size


model_argument = click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
scenario_option = click.option(
    "--scenario", "scenarios", metavar="NAME", multiple=True, help="Only this scenario. Repeatable."
)
time_limit_option = click.option(
    "--time-limit",
    type=_seconds,
    metavar="SECONDS",
    default=60,
    show_default=True,
    help="For all the searches of one scenario.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="How much runs at once.  [default: all cores]"
)
alternatives_option = click.option(
    "--alternatives",
    type=click.IntRange(min=0),
    default=0,
    metavar="K",
    help="Also find the K next-cheapest attacks that really differ.",
)
each_secret_option = click.option(
    "--each-secret", is_flag=True, help="Give the table of single secrets the full time limit."
)
verdict_only_option = click.option(
    "--verdict-only", is_flag=True, help="Stop as soon as each requirement is decided."
)


def memory_option(purpose: str) -> Callable[[Command], Command]:
    """`--memory`, in bytes. `purpose` is its help: what the limit applies to."""
    return click.option(
        "--memory", type=_size, metavar="SIZE", default="2GB", show_default=True, help=purpose
    )


def find_model(file: Path | None) -> Path:
    """The file that was named or, failing that, the one model in the current folder."""
    if file:
        return file
    found = sorted(path for path in Path().glob("*.fsml") if path.is_file() and not path.name.startswith("."))
    if len(found) == 1:
        return found[0]
    if not found:
        raise InputError("error: this folder has no .fsml file; name one, or start one with 'fpgasec init'")
    names = listed([path.name for path in found], "or", most=20)
    raise InputError(printable(f"error: this folder has several models; name one: {names}"))


def open_model(file: Path | None) -> "Design":
    """Load the model of `model_argument`, with its warnings on standard error."""
    from fpgasec.loading import load
    from fpgasec.syntax.diagnostics import render

    return load(find_model(file), on_warning=lambda warning: click.echo(f"{render(warning)}\n", err=True))


def source_paths(*designs: "Design") -> list[Path]:
    return [source.path for design in designs for source in design.sources]
