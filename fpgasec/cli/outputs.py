"""The options that say where results go. Paths are checked before the work, and written after it."""

import functools
import importlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fpgasec.cli.options import Command
from fpgasec.errors import InputError
from fpgasec.files import check_outputs, write_whole

if TYPE_CHECKING:
    from fpgasec.report.outline import Document
    from fpgasec.results.report import Report

_FILE_FORMS = {
    "save": "Write the results as JSON to this file.",
    "html": "Write a self-contained page.",
    "markdown": "Write Markdown, as for a pull request.",
    "csv": "Write the table of costs.",
    "sarif": "Write SARIF 2.1.0, for code scanning.",
}
REPORT_FORMS = ("json", "html", "markdown", "csv", "sarif", "plots")


@dataclass(frozen=True, slots=True)
class Outputs:
    """What was asked for. `files` has a path for each form, such as "html"."""

    json: bool
    files: Mapping[str, Path]
    plots: Path | None

    def check(self, inputs: Iterable[Path], other_outputs: Iterable[Path] = ()) -> None:
        """Refuse what cannot be written. The folder for plots is made now, so other outputs may go in it."""
        paths = [*self.files.values(), *other_outputs]
        if self.plots:
            try:
                self.plots.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
                raise InputError(f"error: cannot write plots to {self.plots}: {cause}") from None
            paths.append(self.plots / "plot.svg")
        check_outputs(paths, inputs)

    def deliver(
        self,
        result: object,
        outline: Callable[[], "Document"],
        more_forms: Mapping[str, Callable[[], str]] | None = None,
        plots: Callable[[], Mapping[str, bytes]] = dict,
        shown: int = 0,
    ) -> None:
        """Write the files, then print `result` as JSON, or its `outline` but for the parts already `shown`.

        A file that fails does not lose the printed result.
        """
        outline = functools.cache(outline)
        forms = {
            "save": lambda: _renderer("json")(result),
            "html": lambda: _renderer("html")(outline()),
            "markdown": lambda: _renderer("markdown")(outline()),
            **(more_forms or {}),
        }
        try:
            for form, path in self.files.items():
                write_whole(path, forms[form]())
            if self.plots:
                pictures = {self.plots / name: content for name, content in plots().items()}
                check_outputs([*self.files.values(), *pictures])
                for path, content in pictures.items():
                    write_whole(path, content)
        finally:
            if self.json:
                click.echo(_renderer("json")(result), nl=False)
            else:
                print_outline(outline(), slice(shown, None))


def print_outline(document: "Document", parts: slice = slice(None)) -> None:
    from fpgasec.report.console import make_console
    from fpgasec.report.terminal import print_document

    print_document(make_console(), document, parts)


def _renderer(form: str) -> Any:
    """Each form's libraries are loaded only when it is asked for."""
    return getattr(importlib.import_module(f"fpgasec.report.{form}"), f"render_{form}")


def output_options(*forms: str) -> Callable[[Command], Command]:
    """Add an option for each of these `REPORT_FORMS`, and `--save` with `--json`.

    The command gets them as one argument, `outputs`.
    """
    forms = tuple(each for form in forms for each in (("json", "save") if form == "json" else (form,)))

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> Any:
            given = {form: arguments.pop(form) for form in forms}
            files = {form: path for form, path in given.items() if path and form in _FILE_FORMS}
            return command(outputs=Outputs(given.get("json", False), files, given.get("plots")), **arguments)

        return functools.reduce(lambda inner, form: _option(form)(inner), reversed(forms), gather)

    return decorate


def _option(form: str) -> Callable[[Any], Any]:
    path = click.Path(path_type=Path, readable=False)
    if form == "json":
        return click.option("--json", is_flag=True, help="Print the results as JSON, and nothing else.")
    if form == "plots":
        return click.option("--plots", type=path, metavar="DIR", help="Write the pictures as SVG and PNG.")
    return click.option(f"--{form}", type=path, metavar="OUT", help=_FILE_FORMS[form])


def show_proofs(outputs: Outputs, report: "Report") -> None:
    """Print each scenario's attack ahead of the rest of the report."""
    from fpgasec.report.solved import solved_document

    if not outputs.json:
        print_outline(solved_document(report), slice(len(report.scenarios)))


def deliver_report(outputs: Outputs, report: "Report", folder: Path, proofs_shown: bool = False) -> None:
    """Deliver the results of `solve` or `analyse`. `folder` is the model's, to which SARIF points."""

    def outline() -> "Document":
        from fpgasec.report.documents import as_document

        return as_document(report)

    forms = {"csv": lambda: _renderer("csv")(report), "sarif": lambda: _renderer("sarif")(report, folder)}
    shown = len(report.scenarios) if proofs_shown else 0
    outputs.deliver(report, outline, forms, lambda: _renderer("plots")(report), shown)
