import csv
import json
import threading

import pytest
from msgspec.structs import replace

import fpgasec as api
from fpgasec.run import learning
from fpgasec.run.describe_runs import with_runs
from fpgasec.run.learning import RunProgress
from tests.learn.tasks import GATEWAY, ONE_BOX


@pytest.fixture
def gateway(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gateway.fsml").write_text(GATEWAY)
    return tmp_path / "gateway.fsml"


def runs_of(finished):
    scenarios = json.loads(finished.out)["scenarios"]
    return [{**run, "seconds": None} for scenario in scenarios for run in scenario["runs"]]


def test_the_json_has_a_run_for_each_scenario_and_epsilon(fpgasec, gateway):
    finished = fpgasec("analyse", "--json", "--episodes", 300, "--seed", 5)
    found = [(run["epsilon"], run["episodes"], run["cost"], run["gap"]) for run in runs_of(finished)]
    assert found == [(0.1, 300, 82, 0), (0.05, 300, 82, 0), (0.1, 300, 72, 0), (0.05, 300, 72, 0)]
    provenance = json.loads(finished.out)["provenance"]
    assert provenance["command"] == "fpgasec analyse gateway.fsml --episodes 300 --seed 5"
    assert (finished.status, provenance["seed"]) == (1, 5)


def test_workers_other_scenarios_and_compiling_change_no_run(fpgasec, gateway):
    common = ("--json", "--episodes", 500)
    alone = runs_of(fpgasec("analyse", gateway, *common, "--jobs", 1))
    fpgasec("compile", gateway, "-o", "module.py")
    assert runs_of(fpgasec("analyse", "module.py", *common, "--jobs", 3)) == alone
    assert runs_of(fpgasec("analyse", gateway, *common, "--scenario", "Insider")) == alone[2:]


def test_the_terminal_shows_each_run(fpgasec, gateway):
    finished = fpgasec("analyse", "--scenario", "Remote", "--episodes", 1000)
    rows = [line.split() for line in finished.out.splitlines()]
    assert ["0.1", "1,000", "82", "optimal", "1", "5", "5", "82"] in rows
    assert "Best attack of ε 0.1 and 0.05, 5 actions: the one above" in finished.out
    assert finished.out.count("Best attack of") == 1 and "████████████" in finished.out
    assert finished.status == 0 and "\x1b" not in finished.out + finished.err


def test_saved_results_render_as_they_did(fpgasec, gateway):
    gateway.with_name("saved.json").write_text(fpgasec("analyse", "--json", "--episodes", 99).out)
    assert fpgasec("report", "saved.json").out == fpgasec("analyse", "--episodes", 99).out


def test_a_full_table_is_reported_and_the_exact_answer_stands(fpgasec, gateway):
    finished = fpgasec("analyse", "--memory", "1KB", "--scenario", "Remote")
    assert "filled its table" in finished.out and "too small to learn" in finished.out
    assert "costs 82 (proved)" in finished.out
    finished = fpgasec("analyse", "--effort", "1e-7", "--scenario", "Remote")
    assert "stopped early" in finished.out and "costs 82 (proved)" in finished.out


def test_a_policy_that_stalls_is_reported(fpgasec, gateway):
    gateway.write_text(ONE_BOX + "learning { gamma = 0.7  episodes = 200 }\nscenario S { cost leak = 1000 }")
    assert "the final greedy policy does not finish: it stalls" in fpgasec("analyse").out


def test_the_policy_is_written_by_name(fpgasec, gateway):
    fpgasec("analyse", "--scenario", "Remote", "--episodes", 300, "--policy", "policy.csv")
    rows = [row for row in csv.DictReader(gateway.with_name("policy.csv").open()) if row["epsilon"] == "0.1"]
    assert [row["action"].partition("(")[0] for row in rows] == [
        *("tamper_module", "tamper_module", "eavesdrop", "transfer", "leak", "")
    ]
    assert (rows[3]["controlled"], rows[3]["carried"]) == ("Ethernet; Filter", "Aes in Tenant")
    assert (rows[-1]["leaked"], rows[-1]["outcome"]) == ("Aes", "finishes")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--episodes", 0), "episodes must be"),
        (("--episodes", 10**9 + 1), "episodes must be from 1 to 1,000,000,000"),
        (("--seed", -1), "seed must be"),
        (("--effort", "nan"), "effort must be"),
        (("--policy", "gateway.fsml"), "it is an input"),
        (("--policy", "a.csv", "--csv", "a.csv"), "two outputs"),
    ],
)
def test_bad_options_are_refused(fpgasec, gateway, arguments, cause):
    finished = fpgasec("analyse", *arguments)
    assert (finished.status, finished.out) == (2, "") and cause in finished.err


def test_a_stop_keeps_the_proof_and_the_runs_so_far(gateway):
    stop = threading.Event()

    def stop_once_learning(progress):
        if isinstance(progress, RunProgress) and progress.advance.episodes:
            stop.set()

    report = api.analyse(gateway, episodes=10**9, jobs=1, on_progress=stop_once_learning, stop=stop)
    assert [[run.stopped for run in each.runs] for each in report.scenarios] == [["interrupted"], []]
    assert report.exit_status == 130 and [each.cost for each in report.scenarios] == [82, 72]


def test_a_learned_attack_settles_what_the_solver_left_open(gateway):
    [insider] = api.analyse(gateway, scenarios="Insider", episodes=50).scenarios
    left_open = replace(insider, status="unknown", cost=None, lower_bound=60.0, requirement="undecided")
    settled = with_runs(left_open, insider.runs)
    assert (settled.status, settled.cost, settled.requirement) == ("bounded", 72, "violated")
    assert settled.runs[0].gap == pytest.approx(0.2)
    with pytest.raises(AssertionError, match="below the lower bound"):
        with_runs(replace(left_open, lower_bound=73.0), insider.runs)


def test_the_proved_attack_is_shown_before_any_run_begins(fpgasec, gateway, monkeypatch, capsys):
    seen, perform = [], learning.perform
    monkeypatch.setattr(learning, "perform", lambda *a: seen.append(capsys.readouterr().out) or perform(*a))
    rest = fpgasec("analyse", "--scenario", "Remote", "--episodes", 9, "--jobs", 1).out
    assert "tamper_module(Ethernet via outside)" in seen[0] and seen[0] not in rest
