"""`--time-limit` and `--memory`, with stand-ins for searches. benchmarks/solve_limits.py has real ones."""

import math
import re
from types import SimpleNamespace

import pytest

import fpgasec as api
from fpgasec.resources import shipped
from fpgasec.run import memory, solving, stages
from fpgasec.search.alternatives import Ranking
from fpgasec.search.outcome import Outcome

GATEWAY = shipped("models") / "gateway.fsml"
MB = 1 << 20


@pytest.mark.parametrize("bound", [0.0, math.inf], ids=["open", "unreachable"])
@pytest.mark.parametrize("extras", [{}, {"each_secret": True}, {"each_secret": True, "alternatives": 3}])
def test_all_stages_of_a_scenario_share_its_time_limit(monkeypatch, bound, extras):
    allowed = []
    clock = SimpleNamespace(monotonic=lambda: sum(allowed))

    def uses_all_its_time(found):
        def search(*arguments):
            allowed.extend(each.seconds for each in arguments if hasattr(each, "seconds"))
            return found

        return search

    for module in (solving, stages):
        monkeypatch.setattr(module, "time", clock)
    for name, found in {
        "find_cheapest": Outcome(None, bound),
        "find_blockers": [],
        "price_each_secret": dict.fromkeys(range(3), Outcome(None, bound)),
        "rank_attacks": Ranking(),
    }.items():
        monkeypatch.setattr(stages, name, uses_all_its_time(found))
    api.solve(GATEWAY, scenarios="Remote", time_limit=100, **extras)
    assert sum(allowed) == pytest.approx(100)
    assert allowed[0] == 90 and min(allowed) >= 2


def test_a_cap_below_what_the_process_needs_is_refused_with_one_that_works(fpgasec):
    refused = fpgasec("solve", GATEWAY, "--memory", "20MB")
    assert (refused.status, refused.out) == (2, "")
    least = re.search(r"give at least (\d+MB)", refused.err)[1]
    assert fpgasec("solve", GATEWAY, "--memory", least).out == fpgasec("solve", GATEWAY).out


@pytest.mark.parametrize(
    ("cap", "jobs", "processes", "search"), [(2000, 1, 1, 1800), (2000, 4, 4, 300), (500, 4, 1, 300)]
)
def test_each_process_counts_toward_the_cap(cap, jobs, processes, search):
    assert memory.share_memory(cap * MB, 200 * MB, jobs) == (processes, search * MB)


def test_a_search_that_exceeds_its_share_is_ended_with_what_it_has(monkeypatch):
    def greedy(task, limits, _):
        held = []
        while not limits.stop.wait(0.02):
            held.append(b"x" * (8 * MB))
            assert len(held) < 100
        return Outcome(None, 5.0)

    monkeypatch.setattr(stages, "find_cheapest", greedy)
    report = api.solve(GATEWAY, scenarios="Remote", memory=200 * MB, verdict_only=True)
    assert (report.scenarios[0].lower_bound, report.exit_status) == (5, 3)
    assert report.provenance.command.endswith("--memory 200MB")


@pytest.mark.parametrize(("free", "expected"), [(100, (8, 10)), (35, (3, 10)), (7, (1, 7))])
def test_no_more_runs_go_at_once_than_fit(free, expected, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: free)
    assert memory.fit_runs(jobs=8, memory=10) == expected
