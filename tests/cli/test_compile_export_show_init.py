import os
import re
from pathlib import Path

import pytest

from fpgasec.resources import shipped

EXAMPLES = sorted(path.stem for path in shipped("models").glob("*.fsml"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gateway():
    path = Path("gateway.fsml")
    path.write_bytes((shipped("models") / path).read_bytes())
    return path


def test_compile_writes_an_importable_name_beside_the_model(fpgasec, gateway):
    Path("sub").mkdir()
    assert fpgasec("compile", gateway.rename("sub/my-gateway.fsml")).status == 0
    assert Path("sub/my_gateway_mdp.py").exists()


@pytest.mark.parametrize(
    "command", [["compile"], *(["export", "--to", form] for form in ("prism", "pddl", "dot"))]
)
@pytest.mark.parametrize("output", ["gateway.fsml", "other.fsml"])
def test_no_model_is_overwritten(command, output, fpgasec, gateway):
    Path("other.fsml").write_text(text := gateway.read_text())
    done = fpgasec(*command, gateway, "-o", output)
    assert (done.status, Path(output).read_text()) == (2, text)
    assert f"cannot write {output}" in done.err


def test_a_faulty_model_leaves_the_earlier_module(fpgasec, gateway):
    fpgasec("compile")
    before = Path("gateway_mdp.py").read_text()
    gateway.write_text("slot")
    assert fpgasec("compile").status == 2
    assert Path("gateway_mdp.py").read_text() == before


def test_export_says_which_scenario_it_took(fpgasec, gateway):
    assert "scenario Remote (the first of 2" in fpgasec("export", "--to", "prism", "-o", "a.prism").out
    assert fpgasec("export", "--to", "pddl", "--scenario", "Insider", "-o", "out/insider").status == 0
    assert "scenario Insider" in Path("out/insider/domain.pddl").read_text()
    assert "(held_Tenant)" in Path("out/insider/problem.pddl").read_text()


@pytest.mark.parametrize("names", [["Remot"], ["Remote", "--scenario", "Insider"]])
def test_export_needs_one_real_scenario(names, fpgasec, gateway):
    assert fpgasec("export", "--to", "pddl", "-o", "out", "--scenario", *names).status == 2
    assert not Path("out").exists()


def test_export_to_dot(fpgasec, gateway):
    assert fpgasec("export", "--to", "dot", "-o", "g.dot").status == 0
    assert re.search(r"digraph.*Crypto", Path("g.dot").read_text(), re.DOTALL)


def test_show_gives_final_prices_and_the_lines_that_set_them(fpgasec):
    Path("m.fsml").write_text(
        """slot S, T  io A in S  module B in T stateless configures S  network N { S <-> T }
        event evInit { A, B }  event Again only by B { A }
        scenario Parent { cost leak = 3  deny extract  deny transfer because "[red]\x1b[2J" }
        scenario Child extends Parent { cost leak = 5  allow extract  apply Fix }
        mitigation Fix price 1 { cost leak += 2  success leak *= 0.5 }"""
    )
    out = re.sub(" +", " ", fpgasec("show", "--scenario", "Child").out)
    assert "leak(A) 7 50% 14 cost m.fsml:4, cost m.fsml:5, success m.fsml:5\n" in out
    assert "extract(A) 1 100% 1 allow m.fsml:4\n" in out
    assert "transfer(S -> T via N) 1 100% denied deny m.fsml:3\n" in out
    assert "reconfigure(Again) 1 100% 1 default\n" in out
    for part in (
        "N S <-> T",
        "Again loads A; only by B",
        "configures S",
        "leak A (the default)",
        "[red]\\x1b",
    ):
        assert part in out
    assert "Scenario Parent" not in out


@pytest.mark.parametrize(
    ("arguments", "file", "name"),
    [
        ([], "design.fsml", "Design"),
        (["my-cam.fsml"], "my-cam.fsml", "MyCam"),
        (["slot"], "slot.fsml", "Slot"),
        (["5g.v2"], "5g.v2.fsml", "Starter"),
    ],
)
def test_the_starter_has_no_warning_and_meets_its_requirements(arguments, file, name, fpgasec):
    assert fpgasec("init", *arguments).status == 0
    done = fpgasec("solve", file)
    assert (done.status, done.err, done.out.split()[0]) == (0, "", name)
    assert fpgasec("fmt", "--check", file).status == 0


def test_init_never_overwrites(fpgasec, gateway):
    gateway.write_text("mine")
    cases = [["gateway"], ["--example", "gateway"]]
    if os.name == "posix":
        Path("link.fsml").symlink_to("elsewhere")
        cases.append(["link"])
    for arguments in cases:
        done = fpgasec("init", *arguments)
        assert (done.status, "exists already" in done.err) == (2, True)
    assert gateway.read_text() == "mine"
    assert not Path("elsewhere").exists()


@pytest.mark.parametrize("arguments", [[""], ["."], ["missing/a"], ["folder/"], ["--example", "nope"]])
def test_init_refuses_what_names_no_file(arguments, fpgasec):
    assert fpgasec("init", *arguments).status == 2
    assert not list(Path().iterdir())


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_shipped_example_goes_through_the_commands(example, fpgasec):
    assert fpgasec("init", "--example", example).status == 0
    assert Path(f"{example}.fsml").read_text() == (shipped("models") / f"{example}.fsml").read_text()
    exports = (["export", "--to", form, "-o", form] for form in ("prism", "pddl", "dot"))
    for command in (["show"], ["compile"], *exports):
        done = fpgasec(*command)
        assert (done.status, done.err) == (0, "")
    assert fpgasec("solve", f"{example}_mdp.py", "--verdict-only").status in (0, 1)
