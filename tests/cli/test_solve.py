import json
import shutil
import signal
from pathlib import Path

import pytest

from fpgasec.resources import shipped
from fpgasec.run import stages
from fpgasec.search.outcome import Outcome

DESIGNS = Path(__file__).parents[1] / "designs"
RELEASED = Path(__file__).parents[1] / "released/models"
GATEWAY = shipped("models") / "gateway.fsml"
PAPER = {
    "Baseline": 23_000,
    "TamperResistant": 25_000,
    "FaultyEncryption": 25_000,
    "ExpensiveStorage": 25_000,
}
CASES = {
    folder / name: costs
    for folder, listing in ((DESIGNS / "valid", "valid/expected.json"), (RELEASED, "systems.json"))
    for name, costs in json.loads((DESIGNS / listing).read_text(encoding="utf-8")).items()
} | {shipped("models") / "paper.fsml": PAPER}


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_known_costs(fpgasec, path):
    finished = fpgasec("solve", path, "--json")
    scenarios = json.loads(finished.out)["scenarios"]
    expected = {name: cost and pytest.approx(cost, rel=1e-9) for name, cost in CASES[path].items()}
    assert {each["name"]: each["cost"] for each in scenarios} == expected
    for each in scenarios:
        assert each["status"] == ("unreachable" if each["cost"] is None else "optimal")
        assert each["lower_bound"] == each["cost"]
        assert sum(step["cost"] / step["success"] for step in each["actions"]) == pytest.approx(
            each["cost"] or 0
        )
        assert bool(each["blockers"]) == (each["cost"] is None)
        assert "runs" not in each
    assert finished.status == any(each["requirement"] == "violated" for each in scenarios)


def test_the_terminal_report_tells_the_attack_and_the_verdicts(fpgasec):
    finished = fpgasec("solve", GATEWAY)
    lines = [" ".join(line.split()) for line in finished.out.splitlines()]
    assert (finished.status, finished.err) == (1, "")
    assert "1 10 tamper_module(Ethernet via outside) Take control of Ethernet from outside" in lines
    assert lines[-2:] == ["Remote 82 proved cost >= 80 +2 met", "Insider 72 proved cost >= 80 -8 violated"]
    assert "\x1b" not in finished.out


def test_scenarios_are_chosen_by_name(fpgasec):
    assert fpgasec("solve", GATEWAY, "--scenario", "Remote").status == 0
    finished = fpgasec("solve", GATEWAY, "--scenario", "remote")
    assert finished.status == 2
    assert "did you mean 'Remote'?" in finished.err


def test_the_same_bytes_from_any_folder_with_any_limits(fpgasec, tmp_path, monkeypatch):
    first = fpgasec("solve", GATEWAY, "--json", "--each-secret", "--jobs", 1).out
    (tmp_path / GATEWAY.name).write_bytes(GATEWAY.read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.chdir(tmp_path)
    assert fpgasec("solve", "--json", "--each-secret", "--jobs", 4, "--time-limit", 99).out == first


def test_without_a_file_it_says_which_there_are(fpgasec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no .fsml file" in fpgasec("solve").err
    for name in ("a.fsml", "b.fsml"):
        shutil.copy(GATEWAY, name)
    finished = fpgasec("solve")
    assert (finished.status, "a.fsml or b.fsml" in finished.err) == (2, True)


def test_warnings_go_to_standard_error(fpgasec, tmp_path):
    model = tmp_path / "tagged.fsml"
    model.write_text("slot S\nio A in S tags idle\nevent evInit { A }\n")
    finished = fpgasec("solve", model, "--json")
    assert json.loads(finished.out)["design"] == "tagged"
    assert "tagged.fsml:2:" in finished.err


def test_a_weak_secret_is_pointed_out(fpgasec, tmp_path):
    model = tmp_path / "weak.fsml"
    model.write_text("""slot L, R  io A in L  io B in R  event evInit { A, B }
        scenario S { cost extract(B) = 100  goal leak all  require cost >= 50 }""")
    finished = fpgasec("solve", model)
    assert finished.status == 0
    assert "but A (3) can be leaked alone for less" in finished.out
    assert "tamper_module(A via outside), extract(A), leak(A)" in finished.out


def test_an_open_requirement_exits_with_3(fpgasec, monkeypatch):
    monkeypatch.setattr(stages, "find_cheapest", lambda *_: Outcome(None, 5.0))
    finished = fpgasec("solve", GATEWAY, "--json", "--verdict-only", "--time-limit", 7)
    report = json.loads(finished.out)
    assert finished.status == 3
    assert [(each["status"], each["cost"], each["lower_bound"]) for each in report["scenarios"]] == [
        ("unknown", None, 5)
    ] * 2
    assert report["provenance"]["command"] == "fpgasec solve gateway.fsml --verdict-only --time-limit 7"


def test_ctrl_c_shows_what_there_is(fpgasec, monkeypatch):
    def search(task, limits, on_progress):
        signal.raise_signal(signal.SIGINT)
        assert limits.stop.wait(30)
        return Outcome(None, 41.0)

    monkeypatch.setattr(stages, "find_cheapest", search)
    finished = fpgasec("solve", GATEWAY, "--jobs", 1)
    assert finished.status == 130
    assert "at least 41" in finished.out
    assert "Interrupted" in finished.out


@pytest.mark.parametrize(
    "arguments",
    [
        ("--memory", "500"),
        ("--memory", "0GB"),
        ("--time-limit", "nan"),
        ("--time-limit", "-1"),
        ("--jobs", "0"),
        ("--alternatives", "100000"),
        ("--verdict-only", "--each-secret"),
        ("--csv", "missing/out.csv"),
        ("--markdown", "gateway.fsml"),
        ("--sarif", "."),
        ("--plots", "gateway.fsml"),
        ("--csv", "same", "--html", "same"),
    ],
)
def test_bad_usage_is_refused_before_the_search(fpgasec, arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "find_cheapest", None)
    monkeypatch.chdir(tmp_path)
    shutil.copy(GATEWAY, tmp_path)
    finished = fpgasec("solve", *arguments)
    assert (finished.status, finished.out) == (2, "")
    assert list(tmp_path.iterdir()) == [tmp_path / "gateway.fsml"]
    assert (tmp_path / "gateway.fsml").read_bytes() == GATEWAY.read_bytes()
