"""The options that say where results go. Paths are checked before the work, and written after it."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import click

import fpgasec
from fpgasec.cli.options import Command, open_model, path_option, source_paths, together
from fpgasec.errors import InputError
from fpgasec.files import check_outputs, make_folder, write_whole
from fpgasec.results.wording import printable

_OPTIONS = {
    "json": click.option("--json", is_flag=True, help="Print the results as JSON, and nothing else."),
    "save": path_option("--save", help="Write the results as JSON to this file."),
    "html": path_option("--html", help="Write a self-contained page."),
    "markdown": path_option("--markdown", help="Write Markdown, as for a pull request."),
    "csv": path_option("--csv", help="Write the table of costs."),
    "sarif": path_option("--sarif", help="Write SARIF 2.1.0, for code scanning."),
    "plots": path_option("--plots", metavar="DIR", help="Write the pictures as SVG and PNG."),
    "policy": path_option("--policy", help="Write each run's final greedy policy as CSV."),
}
STUDY_FORMS = ("json", "save", "html", "markdown")
REPORT_FORMS = (*STUDY_FORMS, "csv", "sarif", "plots")


class Outputs(NamedTuple):
    """What was asked for. `files` has a path for each form, such as "html"."""

    json: bool
    plots: Path | None
    files: Mapping[str, Path]

    def check(self, *inputs: Path) -> None:
        """Refuse what cannot be written. The folder for plots is made now, so other outputs may go in it."""
        paths = list(self.files.values())
        if self.plots:
            make_folder(self.plots, "write plots to")
            paths.append(self.plots / "plot.svg")
        check_outputs(paths, inputs)

    def open_model(self, file: Path, *other_inputs: Path) -> "fpgasec.Design":
        """Load the model, and `check` the outputs against all its files."""
        design = open_model(file)
        self.check(file, *other_inputs, *source_paths(design))
        return design

    def deliver(self, result: Any, folder: Path, shown: int = 0) -> None:
        """Write the files, then print the result as JSON, or its document but for the parts already `shown`.

        `folder` is the model's, to which SARIF points. A file that fails loses no other output.
        """
        renderers: dict[str, Callable[[], str]] = {
            "save": lambda: fpgasec.render_json(result),
            "html": lambda: fpgasec.render_html(result),
            "markdown": lambda: fpgasec.render_markdown(result),
            "csv": lambda: fpgasec.render_csv(result),
            "sarif": lambda: fpgasec.render_sarif(result, folder),
            "policy": lambda: _render_policy(result),
        }
        failures = []
        try:
            for form, path in self.files.items():
                try:
                    write_whole(path, renderers[form]())
                except InputError as failure:
                    failures.append(str(failure))
            if self.plots:
                self._write_plots(result, self.plots)
        finally:
            if self.json:
                click.echo(fpgasec.render_json(result), nl=False)
            else:
                print_outline(result, slice(shown, None))
        if failures:
            raise InputError("\n".join(failures))

    def _write_plots(self, report: "fpgasec.Report", folder: Path) -> None:
        from fpgasec.report.plots import render_plots

        pictures = {folder / name: content for name, content in render_plots(report).items()}
        check_outputs([*self.files.values(), *pictures])
        for path, content in pictures.items():
            write_whole(path, content)


def _render_policy(report: "fpgasec.Report") -> str:
    from fpgasec.report.csv import render_policy

    return render_policy(report)


def output_options(*forms: str) -> Callable[[Command], Command]:
    """Add an option for each of these forms. The command gets them as one argument, `outputs`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> Any:
            given = {form: value for form in forms if (value := arguments.pop(form))}
            outputs = Outputs(given.pop("json", False), given.pop("plots", None), files=given)
            return command(outputs=outputs, **arguments)

        return together(*(_OPTIONS[form] for form in forms))(gather)

    return decorate


def print_outline(result: object, parts: slice = slice(None)) -> None:
    from fpgasec.report.terminal import print_document

    print_document(result, parts)


def say(line: str) -> None:
    """Print a line that may hold users' text."""
    click.echo(printable(line))
