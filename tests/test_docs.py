"""The models, commands and Python in the docs.

Each page is followed from top to bottom, in a folder of its own that has the shipped `models/`.

- A block marked `fsml NAME` is saved under that name, and `fsml NAME +` is added to it.
- Any other block that declares slots and `evInit`, and imports nothing, is a whole model and must load.
- A scenario whose first line ends in `// costs N` or `// unreachable` must be proved to be so.
- An `fpgasec` line in a shell block must name a real command and real options. It is run if the files that it
  reads exist by then, and must not end in bad input or a fault.
- On the pages in `WALKTHROUGHS` everything is run, Python too. The lines shown under a command must be in its
  output, in that order, where `...` stands for any text.
"""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from fpgasec import solve
from fpgasec.cli.main import cli
from fpgasec.model.load import check_file, design_from_text
from fpgasec.resources import shipped

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WALKTHROUGHS = ("tutorial.md", "exchange.md")
FENCE = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
COMMAND = re.compile(r"(?:^|&& )(?:\$ )?(?:\S*/)?fpgasec ([a-z].*?)(?= &&| \||;|$)")
STATED = re.compile(r"^scenario (\w+).*// (?:costs ([\d.]+)|unreachable)$", re.MULTILINE)

# Later options win, so these keep the long-running commands short.
SHORTENED = {"analyse": ["--episodes", "200", "--jobs", "1"], "sweep": ["--samples", "8", "--jobs", "1"]}
NEEDS_MORE_THAN_FILES = {"lsp", "--scheduler"}


class Reader:
    def __init__(self, page, fpgasec):
        self.fpgasec, self.strict = fpgasec, page.name in WALKTHROUGHS
        self.status = None

    def follow(self, label, body):
        match label.split():
            case ["fsml", name, *more]:
                with Path(name).open("a" if more == ["+"] else "w", encoding="utf-8") as file:
                    file.write(body)
            case ["fsml"] | [] if is_whole_model(body):
                design_from_text(body)
            case ["python"] if self.strict and (importlib.util.find_spec("stormpy") or "stormpy" not in body):
                subprocess.run([sys.executable, "-c", body], check=True, timeout=120)
            case ["console"]:
                for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", joined(body), re.MULTILINE):
                    self.type(line, shown)
            case ["sh" | "bash" | "shell"]:
                for line in joined(body).splitlines():
                    self.type(line, "")

    def type(self, line, shown):
        if line == "echo $?" and self.strict:
            assert self.status == int(shown)
        for command in COMMAND.findall(line):
            words = shlex.split(command, comments=True)
            words, saved_as = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
            if not is_runnable(words) and not self.strict:
                continue
            done = self.fpgasec(*words, *SHORTENED.get(words[0], ()))
            self.status = done.status
            assert done.status in (0, 1, 3) or "error" in shown, f"{line}\n{done.err}"
            if saved_as:
                Path(saved_as).write_text(done.out, encoding="utf-8")
            if self.strict:
                assert_shows((done.err + done.out).replace(os.sep, "/"), shown)


def joined(body):
    return body.replace("\\\n", " ")


def is_whole_model(body):
    return {"slot", "event"} <= set(re.findall(r"^\w+", body, re.MULTILINE)) and not re.search(
        r"^import |…|\.\.\.", body, re.MULTILINE
    )


def is_runnable(words):
    """Whether the files that a command line reads exist. An unknown command or option fails the test."""
    name, *arguments = words
    command = cli.get_command(click.Context(cli), name)
    assert command, f"there is no command {name}"
    if isinstance(command, click.Group):
        command = command.commands[arguments.pop(0)]
    if any(re.search(r"[\[…$]|\.\.\.", word) for word in arguments):
        return False
    given, _, _ = command.make_parser(click.Context(command)).parse_args(arguments)
    values = [given.get(param.name) for param in command.params if isinstance(param, click.Argument)]
    inputs = [each for value in values for each in (value if isinstance(value, tuple) else [value])]
    files = [each for each in inputs if isinstance(each, str)]
    has_inputs = name == "init" or (files and all(Path(file).exists() for file in files))
    return has_inputs and not NEEDS_MORE_THAN_FILES.intersection(words)


def assert_shows(output, shown):
    remaining = iter(" ".join(line.split()) for line in output.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        if line.strip() not in ("", "..."):
            assert any(re.fullmatch(pattern, each) for each in remaining), f"{line!r} is not in:\n{output}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if FENCE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_a_reader_can_follow_the_page(page, fpgasec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shipped("models"), "models")
    reader = Reader(page, fpgasec)
    for label, body in FENCE.findall(page.read_text("utf-8")):
        reader.follow(label, body)


def stated_costs(body):
    return {name: float(cost) if cost else None for name, cost in STATED.findall(body)}


RECIPES = [body for page in PAGES for _, body in FENCE.findall(page.read_text("utf-8")) if stated_costs(body)]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda body: next(iter(stated_costs(body))))
def test_a_recipe_costs_what_it_says(recipe):
    warnings = check_file("recipe.fsml", lambda _: recipe).diagnostics
    results = solve(design_from_text(recipe), jobs=1).scenarios
    assert not warnings
    assert {result.status for result in results} <= {"optimal", "unreachable"}
    assert {result.name: result.cost for result in results} == pytest.approx(stated_costs(recipe))


def test_every_recipe_is_solved():
    assert len(RECIPES) == (ROOT / "docs/modelling.md").read_text("utf-8").count("```fsml") > 10


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", FENCE.sub("", page.read_text("utf-8")))
    ]
    assert links
    assert not [link for link in links if not link.exists()]
