import json
import math
import shutil
import threading

import pytest
from scipy import stats

import fpgasec as api
from fpgasec.model.load import design_from_text
from fpgasec.resources import shipped
from fpgasec.run.workers import journal, local
from fpgasec.search.outcome import Outcome
from fpgasec.studies import queries
from tests.studies.cases import TWO_WAYS, any_blueprint
from tests.studies.resolving import check_sweep

UNCERTAIN = TWO_WAYS.replace("= 10", "~ uniform(5, 20)").replace("= 50", "~ loguniform(30, 300)")
PAPER = shipped("models") / "paper.fsml"


@pytest.mark.parametrize("seed", range(10))
def test_draws_agree_with_solving_each_from_nothing(seed):
    check_sweep(*any_blueprint(seed))


def test_the_statistics_follow_from_the_draws_and_need_few_searches():
    result = api.sweep(design_from_text(UNCERTAIN), samples=1000, seed=3, jobs=1)
    (swept,), (tamper, listen) = result.scenarios, (each.values for each in result.inputs)
    costs = [min(3 * a + 3, b) for a, b in zip(tamper, listen, strict=True)]
    assert [draw.cost for draw in swept.draws] == pytest.approx(costs, rel=1e-12)
    assert (swept.proved, result.searches < 20) == (True, True)
    assert stats.kstest(tamper, stats.uniform(5, 15).cdf).pvalue > 0.01
    assert abs(stats.spearmanr(tamper, listen).statistic) < 0.1
    failures = sum(cost < 40 for cost in costs)
    assert (swept.failure.violated, result.exit_status) == (failures, 1)
    assert swept.failure.interval == pytest.approx(tuple(stats.binomtest(failures, 1000).proportion_ci()))
    assert swept.percentiles["50"].cost == pytest.approx(sorted(costs)[499])
    assert swept.mean.cost == pytest.approx(sum(costs) / 1000)
    assert swept.attacks[1].actions == ("eavesdrop(Key -> outside via Rail)",)
    assert swept.attacks[1].draws == sum(cost == b for cost, b in zip(costs, listen, strict=True))
    expected = [stats.spearmanr(each, costs).statistic for each in (tamper, listen)]
    assert [driver.correlation for driver in swept.drivers] == pytest.approx(expected)


def test_a_draw_depends_on_the_seed_alone():
    design = design_from_text(UNCERTAIN + "scenario Lab extends Remote { cost leak ~ uniform(1, 2) }")
    whole = api.sweep(design, samples=20, seed=1)
    part = api.sweep(design, samples=5, seed=1, scenarios="Remote")
    assert [each.values for each in part.inputs] == [each.values[:5] for each in whole.inputs[:2]]
    assert api.sweep(design, samples=5, seed=2).inputs[0] != part.inputs[0]


def test_processes_give_the_same_result(monkeypatch):
    design = design_from_text(UNCERTAIN)
    alone = api.sweep(design, samples=300, jobs=1)
    monkeypatch.setattr(local, "START_SECONDS", 0)
    assert api.sweep(design, samples=300, jobs=2) == alone


def test_a_grid(fpgasec):
    done = fpgasec(
        *("sweep", PAPER, "--scenario", "Baseline", "--json"),
        *("--vary", "success tamper_bitstream = 0, 1/5, 100%", "--vary", "cost any *= 1,2.5"),
    )
    found = json.loads(done.out)
    assert [each["values"] for each in found["inputs"]] == [[0, 0, 0.2, 0.2, 1, 1], [1, 2.5] * 3]
    assert [each["cost"] for each in found["scenarios"][0]["draws"]] == [25000, 62500] * 2 + [23000, 57500]


def test_mitigations_still_act_on_a_varied_number():
    text = (
        TWO_WAYS
        + "scenario Fixed extends Remote { apply Fix } mitigation Fix price 1 { cost eavesdrop *= 4 }"
    )
    result = api.sweep(design_from_text(text), vary="cost eavesdrop = 2, 3", scenarios="Fixed")
    assert [draw.cost for draw in result.scenarios[0].draws] == [8, 12]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--vary", "cost leak"], "such as"),
        (["--vary", "cost leak = 1, , 2"], "such as"),
        (["--vary", "cost leak = 1,000"], "one number or several"),
        (["--vary", "cost lek = 1, 2"], "unknown action"),
        (["--vary", "success leak = 0.5, 2"], "from 0 to 1"),
        (["--vary", "success leak *= 0.5, 2"], "from 0 to 1"),
        (["--vary", "cost leak += 1, -1000"], "above 0"),
        (["--vary", "cost leak = 1, 2", "--vary", "cost any = 1, 2"], "no effect"),
        (["--vary", "cost leak *= " + "1, " * 50] * 3, "over the limit"),
        (["--samples", "0"], "samples"),
        (["--seed", "-1"], "seed"),
    ],
)
def test_bad_options_are_refused(fpgasec, options, cause):
    done = fpgasec("sweep", PAPER, *options)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_a_draw_beyond_the_highest_cost_is_refused():
    with pytest.raises(api.InputError, match="1e100"):
        api.sweep(design_from_text(TWO_WAYS.replace("= 50", "~ lognormal(1, 200)")), samples=100)


def test_unproved_draws_widen_the_interval(monkeypatch):
    real = queries.find_cheapest
    monkeypatch.setattr(queries, "find_cheapest", lambda *a, **k: Outcome(real(*a, **k).attack, 1.0))
    result = api.sweep(design_from_text(UNCERTAIN.replace(">= 40", ">= 15")), samples=10, jobs=1)
    (swept,) = result.scenarios
    assert (swept.proved, swept.mean.status, result.exit_status) == (False, "bounded", 3)
    assert (swept.failure.undecided, swept.failure.interval) == (10, (0, 1))


def test_a_stop_leaves_true_bounds():
    design, stop = design_from_text(UNCERTAIN), threading.Event()
    cut = api.sweep(design, jobs=1, stop=stop, on_progress=lambda now: now.searches and stop.set())
    assert (cut.exit_status, cut.scenarios[0].proved) == (130, False)
    for bounded, exact in zip(cut.scenarios[0].draws, api.sweep(design).scenarios[0].draws, strict=True):
        assert 0 < bounded.floor <= exact.cost * (1 + 1e-12) and exact.cost <= bounded.ceiling < math.inf


@pytest.mark.parametrize("values", [(1e-300, 1e100), (1e100, 1e-300), (1, 1e-300, 1e100)])
def test_costs_too_far_apart_to_divide_are_still_solved(values):
    design = design_from_text("slot A  io M in A  event evInit { M }")
    (swept,) = api.sweep(design, vary=f"cost any = {', '.join(map(str, values))}", jobs=1).scenarios
    assert [draw.status for draw in swept.draws] == ["optimal"] * len(values)
    assert [draw.cost for draw in swept.draws] == pytest.approx(
        [3 * each for each in values], abs=0, rel=1e-9
    )


@pytest.mark.filterwarnings("error")
def test_a_distribution_over_many_decades_is_swept_without_overflow():
    text = TWO_WAYS.replace("= 10", "~ loguniform(1e-45, 1e45)").replace("= 50", "~ loguniform(1e-45, 1e45)")
    result = api.sweep(design_from_text(text), samples=100, jobs=1)
    (swept,), (tamper, listen) = result.scenarios, (each.values for each in result.inputs)
    costs = [min(3 * a + 3, b) for a, b in zip(tamper, listen, strict=True)]
    assert [draw.floor for draw in swept.draws] == pytest.approx(costs, abs=0, rel=1e-9)


@pytest.mark.parametrize(
    "certain",
    [
        TWO_WAYS,
        TWO_WAYS.replace("= 10", "~ uniform(10, 10)"),
        TWO_WAYS.replace("  goal", "  cost tamper_bitstream ~ uniform(1, 9)  goal"),
        TWO_WAYS + "scenario Vague extends Remote { cost leak ~ uniform(1, 2) }",
    ],
)
def test_there_is_no_interval_where_nothing_is_uncertain(fpgasec, tmp_path, certain):
    (model := tmp_path / "model.fsml").write_text(certain, encoding="utf-8")
    remote, *others = api.sweep(model, samples=20).scenarios
    assert (remote.failure.chance, remote.failure.interval) == (1, None)
    assert ("interval" in fpgasec("sweep", model, "--samples", 20).out) == bool(others)


def test_the_summary_says_how_likely_each_requirement_is_to_fail(fpgasec, tmp_path):
    more = "scenario Easy extends Remote { require cost >= 1 }\n"
    more += "scenario Hard extends Remote { require cost >= 99 }"
    (model := tmp_path / "model.fsml").write_text(f'unit "days"\n{UNCERTAIN}{more}', encoding="utf-8")
    chance = api.sweep(model, samples=100).scenarios[0].failure.chance
    shown = " ".join(fpgasec("sweep", model, "--samples", 100).out.split())
    assert f"uncertain numbers, Hard fails in all; Remote fails in {chance:.0%}; Easy fails in none." in shown
    assert "Median cost (days)" in shown


def test_another_release_lends_its_attacks_and_never_its_bounds(monkeypatch, tmp_path):
    design, real = design_from_text(UNCERTAIN), queries.find_cheapest
    truth = api.sweep(design, samples=50, jobs=1).scenarios[0]
    listening = [action.kind for action in design.actions].index("eavesdrop")
    with monkeypatch.context() as unsound:
        unsound.setattr(journal, "_prover", lambda: b"another release")
        unsound.setattr(
            queries, "find_cheapest", lambda task, limits, **_: real(task.without([listening]), limits)
        )
        assert api.sweep(design, samples=50, jobs=1, resume=tmp_path).scenarios[0].mean != truth.mean
    with monkeypatch.context() as idle:
        idle.setattr(queries, "find_cheapest", lambda *_, **__: Outcome(None, 0.0))
        lent = api.sweep(design, samples=50, jobs=1, resume=shutil.copytree(tmp_path, tmp_path / "copy"))
        assert {(draw.status, draw.lower_bound) for draw in lent.scenarios[0].draws} == {("bounded", 0)}
    assert api.sweep(design, samples=50, jobs=1, resume=tmp_path).scenarios[0] == truth
