import subprocess
import sys
from collections import Counter

import pytest
from rich.console import Console

from fpgasec.mdp.replay import Attack
from fpgasec.report.outline import Document, Table, Words
from fpgasec.report.progress import SearchBoard
from fpgasec.report.terminal import print_document
from fpgasec.resources import shipped
from fpgasec.run.stages import Progress
from fpgasec.search.outcome import Outcome

GATEWAY = shipped("models") / "gateway.fsml"


@pytest.fixture
def on_terminal(fpgasec, monkeypatch):
    def run(*arguments, **environment):
        for name, value in ({"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "70"} | environment).items():
            monkeypatch.setenv(name, value)
        for stream in (sys.stdout, sys.stderr):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        return fpgasec(*arguments)

    return run


def test_a_terminal_gets_colour_and_progress(on_terminal):
    finished = on_terminal("solve", GATEWAY)
    assert "\x1b[1;31mviolated" in finished.out
    assert "bound 82  attack 82" in finished.err


@pytest.mark.parametrize("arguments", [("analyse", "--episodes", 10), ("harden",)])
def test_other_long_work_shows_progress_too(on_terminal, arguments):
    assert "Ctrl-C stops and shows what there is" in on_terminal(*arguments, GATEWAY).err


def test_without_colour_the_report_is_plain_and_fits(on_terminal):
    shown = on_terminal("solve", GATEWAY, NO_COLOR="1").out
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 70


def test_the_bar_fills_as_the_bound_closes_in(capsys):
    board = SearchBoard()
    board.update(Progress("Open", Outcome(None, 3.0), "searching"))
    board.update(Progress("Half", Outcome(Attack((), (), 10.0), 5.0), "searching"))
    Console().print(board)
    nothing, half, _ = capsys.readouterr().out.splitlines()
    assert (nothing.count("━"), "bound 3  no attack yet" in nothing) == (0, True)
    assert (half.count("━"), half.count("╌"), "bound 5  attack 10" in half) == (8, 8, True)


@pytest.mark.parametrize("width", [34, 50, 80])
def test_a_wide_table_fits_a_terminal_and_loses_no_cell(width, capsys, monkeypatch):
    names = [f"scenario_{at}" for at in range(9)]
    figures = [[f"row{row}", *(f"{row}{at}.5" for at in range(9))] for row in (1, 2)]
    rules = [[f"first{row} " * 5, f"{row}77", f"last{row} " * 9] for row in (1, 2)]
    tables = [
        Table([dict(zip(["Secret", *(f">{name}" for name in names)], row, strict=True)) for row in figures]),
        Table([dict(zip(["Rule", ">Cost", "Why"], row, strict=True)) for row in rules]),
    ]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLUMNS", str(width))
    print_document(Document("", "Design", None, tables))
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= width
    assert Counter(shown.split()) >= Counter(
        " ".join([*names, *(cell for row in figures + rules for cell in row)]).split()
    )


def test_a_report_in_a_pipe_loads_no_terminal_library():
    arguments = [sys.executable, "-X", "importtime", "-m", "fpgasec", "solve", GATEWAY]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=False).stderr
    assert "fpgasec.report.terminal" in imports
    assert "rich.console" not in imports


def test_a_column_with_nothing_to_show_is_left_out(capsys):
    rows = [
        {"Name": name, "Note": Words("", "note"), ">Cost": cost} for name, cost in (("A", ""), ("B", "7"))
    ]
    print_document(Document("", "Design", None, [Table(rows), Table([])]))
    assert capsys.readouterr().out.split("\n")[1:4] == ["Name  Cost", "A", "B        7"]
