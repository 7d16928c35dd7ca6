import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import fpgasec as api
from fpgasec.resources import shipped
from fpgasec.run import stages
from fpgasec.search.outcome import Outcome

GATEWAY = shipped("models") / "gateway.fsml"


def test_importing_the_package_imports_none_of_the_work():
    probe = "import fpgasec, sys; print(*sorted(name for name in sys.modules if 'fpgasec' in name))"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert loaded.split() == ["fpgasec", "fpgasec.errors", "fpgasec.version"]


def test_every_exported_name_exists():
    assert [getattr(api, name).__name__ for name in api.__all__ if name != "__version__"] == [
        name for name in api.__all__ if name != "__version__"
    ]


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("--help", "lark msgspec rich"),
        ("check", "rich subprocess"),
        ("solve --json", "rich"),
        ("solve", ""),
    ],
)
def test_a_command_loads_nothing_that_it_does_not_use(command, unused):
    probe = "import sys, fpgasec.cli.main as cli; cli.run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    words = [sys.executable, "-c", probe, *command.split(), GATEWAY]
    loaded = set(subprocess.run(words, capture_output=True, check=True).stderr.decode().split())
    heavy = "distributed highspy jinja2 matplotlib networkx numba numpy pygls pygraphviz scipy torch"
    assert "click" in loaded and not loaded.intersection(f"{heavy} {unused}".split())


def test_load_and_solve():
    seen = []
    (remote,) = api.solve(api.load(str(GATEWAY)), scenarios="Remote", on_progress=seen.append).scenarios
    assert (remote.status, remote.cost, remote.requirement, remote.margin) == ("optimal", 82, "met", 2)
    assert (seen[0].outcome.status, seen[-1].outcome.cost) == ("unknown", 82)


def test_a_compiled_module_gives_the_same_report(fpgasec, tmp_path):
    fpgasec("compile", GATEWAY, "-o", tmp_path / "gateway_mdp.py")
    assert api.solve(tmp_path / "gateway_mdp.py", each_secret=True) == api.solve(GATEWAY, each_secret=True)


def test_bad_input_raises_input_error(tmp_path):
    with pytest.raises(api.InputError, match="absent"):
        api.load(tmp_path / "absent.fsml")
    with pytest.raises(api.InputError, match="time limit"):
        api.solve(GATEWAY, time_limit=float("nan"))


def test_the_table_of_secrets_settles_what_the_search_left_open(monkeypatch):
    monkeypatch.setattr(stages, "find_cheapest", lambda *_: Outcome(None, 0.0))
    report = api.solve(GATEWAY, each_secret=True)
    assert [(each.cost, each.requirement) for each in report.scenarios] == [(82, "met"), (72, "violated")]


def test_the_manuals_example_runs(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])
    failed, attempted = doctest.testfile("docs/api.md", module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)
