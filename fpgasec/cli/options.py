"""The arguments and options that commands share, so that they agree in name and meaning."""

import functools
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import fpgasec
from fpgasec.errors import refusal

Command = Callable[..., Any]

PATH = click.Path(path_type=Path, readable=False)
"""Whoever opens it says what is wrong with it, in our own words."""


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


def only_model() -> Path:
    """The one model in the current folder."""
    from fpgasec.syntax.diagnostics import listed

    found = sorted(path for path in Path().glob("*.fsml") if path.is_file() and not path.name.startswith("."))
    if len(found) == 1:
        return found[0]
    if not found:
        raise refusal("this folder has no .fsml file; name one, or start one with 'fpgasec init'")
    raise refusal(f"this folder has several models; name one: {listed(list(map(str, found)), 'or', most=20)}")


def open_model(file: Path) -> "fpgasec.Design":
    """Load a model, with its warnings on standard error."""
    from fpgasec.syntax.diagnostics import render

    return fpgasec.load(file, on_warning=lambda warning: click.echo(f"{render(warning)}\n", err=True))


def source_paths(design: "fpgasec.Design") -> list[Path]:
    return [source.path for source in design.sources]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator, in the order of the help."""
    return lambda command: functools.reduce(lambda inner, add: add(inner), reversed(options), command)


def limits(
    memory: str = "For all searches together.", time: str = "For all the searches of one scenario."
) -> Callable[[Command], Command]:
    """`--time-limit`, `--memory` in bytes, and `--jobs`. The help says what the first two apply to."""
    jobs = "How much runs at once.  [default: all cores]"
    return together(
        click.option(
            "--time-limit", type=_seconds, metavar="SECONDS", default=60, show_default=True, help=time
        ),
        click.option("--memory", type=_size, metavar="SIZE", default="2GB", show_default=True, help=memory),
        click.option("--jobs", type=click.IntRange(min=1), metavar="N", help=jobs),
    )


path_option = functools.partial(click.option, type=PATH, metavar="OUT")
model = click.argument("file", required=False, type=PATH, callback=lambda _, __, file: file or only_model())
scenarios = click.option(
    "--scenario", "scenarios", metavar="NAME", multiple=True, help="Only this scenario. Repeatable."
)
long_work = together(
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on the Dask cluster at this address, such as tcp://HOST:8786.",
    ),
    path_option(
        "--resume",
        metavar="DIR",
        help="Save each finished piece here, and carry on from those that are there.",
    ),
)
