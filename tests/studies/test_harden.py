import itertools
import json
import math
import random
import threading
from dataclasses import replace

import numpy as np
import pytest

import fpgasec as api
from fpgasec.model.load import design_from_text
from fpgasec.model.scenario import is_below
from fpgasec.search.outcome import Outcome
from fpgasec.studies import linear_programs, master, queries
from tests.studies.cases import SYSTEMS, TWO_WAYS, any_blueprint, same
from tests.studies.resolving import check_ranking
from tests.studies.subsets import check_harden

BOTH = ("Much", "Little")
FIXES = """
mitigation Monitor price 5 { success tamper_module(Key) *= 1/2 }
mitigation Firewall price 8 { deny tamper_module(via Bus) }
mitigation Shield price 20 { deny eavesdrop }
mitigation Sticker price 0 { cost reconfigure += 1 }
"""


@pytest.mark.parametrize("seed", range(20))
def test_every_choice_is_that_of_brute_force_over_all_subsets(seed):
    check_harden(*any_blueprint(seed))


def test_a_cost_proved_only_to_the_tolerance_is_no_gain_on_the_front():
    offers = "mitigation Trifle price 1 { cost any += 4 }\nmitigation Real price 2 { cost any += 400 }"
    design = design_from_text(TWO_WAYS.replace("= 10", "= 1e11").replace("= 50", "= 28e9") + offers)
    assert [point.mitigations for point in api.harden(design, budget=3, jobs=1).front] == [(), ("Real",)]


TWO_DOORS = """
slot Left, Right, Core
io Front in Left stateless
io Back in Right stateless
module Key in Core
network In { Left -> Core, Right -> Core }
network Out { Core -> Left, Core -> Right }
event evInit { Front, Back, Key }
capability Pass
need acquired Pass for tamper_bitstream
scenario S { deny tamper_bitstream  cost acquire = 5  goal control all Front, Back, Key  require cost >= 7 }
"""


@pytest.mark.parametrize(
    ("offers", "bought"),
    [
        # The attack that a need blocks comes back with one more step, which may or may not be enough.
        ({"Ask": "need acquired Pass for tamper_module(Key)"}, ("Ask",)),
        ({"Ask": "need controlled Back for tamper_module(Front)"}, None),
        # Either cut alone is got round, even by the very same steps.
        ({"One": "cut Left -> Core", "Two": "cut Right -> Core"}, ("One", "Two")),
        ({"One": "cut Left -> Core", "Idle": "cut Core -> Left"}, None),
        (
            {"One": "cut Left -> Core", "Order": "need controlled Key for tamper_module(Back)"},
            ("One", "Order"),
        ),
    ],
)
def test_needs_and_cuts_count_only_where_the_attacker_cannot_get_round_them(offers, bought):
    text = TWO_DOORS + "".join(f"mitigation {name} price 1 {{ {body} }}\n" for name, body in offers.items())
    result = api.harden(design_from_text(text), jobs=1)
    assert (result.status, result.mitigations) == ("optimal" if bought else "none", bought)


def test_two_cuts_can_stop_an_attack_that_neither_stops_alone():
    text = f"""{TWO_DOORS}
        need controlled all Front, Back for tamper_module(Key)
        mitigation One price 1 {{ cut Left -> Core }}  mitigation Two price 1 {{ cut Right -> Core }}"""
    assert api.harden(design_from_text(text), jobs=1).mitigations == ("One", "Two")


def conclusion(done):
    return " ".join(done.out.partition("What to buy")[2].split())


@pytest.mark.parametrize(("minimum", "words"), [(40, "holds at the medians, and no"), (99, "holds, and no")])
def test_a_purchase_says_when_it_holds_only_at_the_medians(fpgasec, tmp_path, minimum, words):
    text = TWO_WAYS.replace("= 50", "~ uniform(30, 70)").replace(">= 40", f">= {minimum}")
    (tmp_path / "model.fsml").write_text(text + FIXES, encoding="utf-8")
    assert words in conclusion(fpgasec("harden", tmp_path / "model.fsml"))


def test_a_budget_leads_with_what_stays_violated_and_names_its_objective(fpgasec):
    done = fpgasec("harden", SYSTEMS / "cloud.fsml", "--budget", 40)
    assert conclusion(done).startswith(
        "Takeover stays violated after the purchase below. To make the weakest"
    )
    assert (done.status, "instead" in done.out) == (1, False)


@pytest.mark.parametrize("budget", [50, None])
def test_the_set_that_meets_the_most_requirements_is_shown(fpgasec, budget):
    result = api.harden(SYSTEMS / "sat.fsml", budget=budget, jobs=1)
    most = result.most_met
    assert (result.price, most.price, most.proved) == (budget and 20, 45, True)
    done = fpgasec("harden", SYSTEMS / "sat.fsml", *["--budget", budget] * bool(budget))
    assert "buy PatchGolden and SignedImages, for 45. That meets 3 of 5; AnyCritical and" in conclusion(done)


def twelve_mitigations(rng):
    """For two ways in, which are priced here without the product."""
    prices = rng.choice(((1, 2, 3, 5, 8), (1,), (0, 0.1, 1 / 3), (1e-3, 2e-3, 7, 1e9)))
    changes = ("+=", 1e-6), ("+=", 2), ("+=", 30), ("*=", 1.1), ("*=", 3), ("*=", 1e6), ("/", 0.5)
    kinds = "tamper_module", "eavesdrop", "any"
    return [(rng.choice(prices), rng.choice(kinds), *rng.choice(changes)) for _ in range(12)]


def cheapest_way(offers):
    def cost(kind, own):
        rules = [(operator, value) for _, target, operator, value in offers if target in (kind, "any")]
        factors, addends, scales = ([v for o, v in rules if o == each] for each in ("*=", "+=", "/"))
        return (own * math.prod(factors) + sum(addends)) / math.prod(scales)

    return min(cost("tamper_module", 10) + cost("extract", 1) + cost("leak", 1), cost("eavesdrop", 20))


@pytest.mark.parametrize("solver", ["sound", "failing", "lying"])
@pytest.mark.parametrize("seed", range(6))
def test_no_claim_rests_on_the_linear_solver(monkeypatch, seed, solver):
    rng, noise = random.Random(seed), np.random.default_rng(seed)

    def lie(_, prices, shares):
        return noise.random(len(prices)), noise.random(len(shares)) * prices.max()

    if solver == "failing":
        monkeypatch.setattr(linear_programs, "_minimise", lambda *_: None)
    elif solver == "lying":
        monkeypatch.setattr(linear_programs.Covers, "solve", lie)
    offers = twelve_mitigations(rng)
    need = cheapest_way(rng.sample(offers, 7)) * rng.choice((1, 1 - 1e-8))
    text = f"""
        slot Core io Key in Core sidechannel Rail {{ Core -> outside }} event evInit {{ Key }}
        scenario S {{
          deny tamper_bitstream cost tamper_module = 10 cost eavesdrop = 20
          goal leak Key require cost >= {need:.15e}
        }}"""
    for index, (price, kind, operator, value) in enumerate(offers):
        rule = f"success {kind} *= {value}" if operator == "/" else f"cost {kind} {operator} {value}"
        text += f"\nmitigation M{index} price {price} {{ {rule} }}"
    subsets = (each for size in range(13) for each in itertools.combinations(offers, size))
    truth = min(sum(o[0] for o in each) for each in subsets if not is_below(cheapest_way(each), need))
    result = api.harden(design_from_text(text), jobs=1)
    assert (result.status, same(result.price, truth)) == ("optimal", True)


def test_without_time_for_the_cheapest_set_one_with_nothing_to_spare_is_given(monkeypatch):
    def give_up(*_):
        raise master.OutOfTime

    monkeypatch.setattr(master.Master, "cheapest", give_up)
    result = api.harden(design_from_text(TWO_WAYS + FIXES), jobs=1)
    assert (result.status, result.mitigations, result.price_lower_bound) == ("bounded", ("Monitor",), 0)


def test_many_equal_mitigations_do_not_need_their_subsets_tried():
    alike = "".join(f"mitigation M{index} price 1 {{ cost any += 0.1 }}\n" for index in range(30))
    design = design_from_text(TWO_WAYS.replace("= 50", "= 500") + alike)
    assert api.harden(design).price == 12
    result = api.harden(design, budget=15, time_limit=20)
    assert (result.status, result.price, len(result.front), result.front_complete) == (
        "optimal",
        15,
        31,
        True,
    )


def test_the_attacker_replans(fpgasec, tmp_path):
    model = tmp_path / "model.fsml"
    model.write_text(TWO_WAYS.replace(">= 40", ">= 60") + FIXES)
    done = fpgasec("harden", model, "--json")
    found = json.loads(done.out)
    assert (done.status, found["status"], found["mitigations"], found["price"]) == (
        0,
        "optimal",
        ["Firewall", "Shield"],
        28,
    )
    assert "Buy Firewall and Shield, for 28" in fpgasec("harden", model).out


def test_the_attack_that_survives_is_shown(fpgasec):
    done = fpgasec("harden", SYSTEMS / "sat.fsml")
    assert done.status == 1
    assert "UpdateKey: an attack that survives every mitigation, at 83" in done.out
    assert "extract(Updater)" in done.out


def test_searches_without_a_proof_lead_to_no_claim(monkeypatch):
    real = queries.find_cheapest
    monkeypatch.setattr(queries, "find_cheapest", lambda *a, **k: Outcome(real(*a, **k).attack, 0.0))
    design = design_from_text(TWO_WAYS + FIXES)
    result = api.harden(design, jobs=1)
    assert (result.status, result.mitigations, result.price, result.exit_status) == (
        "undecided",
        None,
        None,
        3,
    )
    result = api.harden(design, budget=40, jobs=1)
    assert (result.status, result.front_complete, result.exit_status) == ("bounded", False, 3)


def test_a_set_that_works_is_not_called_cheapest_while_a_cheaper_one_is_open(monkeypatch):
    real = queries.find_cheapest

    def only_proves_unreachable(*arguments, **more):
        outcome = real(*arguments, **more)
        return Outcome(outcome.attack, 0.0) if outcome.attack else outcome

    monkeypatch.setattr(queries, "find_cheapest", only_proves_unreachable)
    result = api.harden(design_from_text(TWO_WAYS + FIXES), jobs=1)
    assert (result.status, result.price_lower_bound, result.scenarios[0].requirement) == ("bounded", 5, "met")


def test_where_bounds_lag_a_set_with_room_to_prove_it_is_chosen(monkeypatch):
    real = queries.find_cheapest

    def proves_half(task, limits, **more):
        outcome = real(task, replace(limits, decide_at=None), **more)
        return Outcome(outcome.attack, outcome.cost / 2)

    monkeypatch.setattr(queries, "find_cheapest", proves_half)
    steps = "".join(f"mitigation M{index} price 1 {{ cost leak += 5 }}\n" for index in range(30))
    result = api.harden(design_from_text(TWO_WAYS.replace("= 50", "= 500") + steps), jobs=1)
    assert (result.status, result.scenarios[0].requirement) == ("bounded", "met")
    assert (result.price_lower_bound, result.price) == (2, 10)


@pytest.mark.parametrize("budget", [None, 10])
def test_a_stop_claims_nothing(budget):
    stop = threading.Event()
    stop.set()
    result = api.harden(design_from_text(TWO_WAYS + FIXES), budget=budget, stop=stop)
    assert result.status in ("undecided", "bounded")
    assert result.exit_status == 130


@pytest.mark.parametrize("seed", range(10))
def test_ranked_blocks_can_be_pasted_and_do_what_is_said(seed):
    check_ranking(*any_blueprint(seed))


def test_the_ranking_covers_links_routes_and_bitstreams():
    text = TWO_WAYS + (
        "scenario Quiet extends Remote { cost eavesdrop = 2 }\n"
        "scenario Lab extends Remote { allow tamper_bitstream }"
    )
    result = api.harden(design_from_text(text))
    kinds = {"link", "transfer", "side-channel link", "route", "bitstream"}
    assert {each.kind for each in result.ranking} == kinds
    assert result.ranking[0].selector == "eavesdrop(Core -> outside via Rail)"
    assert (result.status, result.exit_status) == ("none", 1)


def test_the_ranking_offers_the_link_that_the_scenario_s_own_cut_has_left():
    text = """
        slot Left, Right, Core  module L in Left stateless  module R in Right stateless  module Key in Core
        network Bus { Left -> Core, Right -> Core }  event evInit { L, R, Key }
        scenario S { assume tampered L, R  deny tamper_bitstream  cut Left -> Core  goal control Key }"""
    ranking = api.harden(design_from_text(text), jobs=1).ranking
    links = {each.selector: each.costs["S"].ceiling for each in ranking if each.kind == "link"}
    assert links == {"Right -> Core via Bus": math.inf}


def test_among_like_regions_the_ranking_offers_the_whole_residue():
    text = """
        slot Shell  slot A, B tags regions  io Port in Shell stateless relays
        module Guest in regions stateless  module Key in regions
        network Bus { regions -> Shell }  residue Ram { A -> A, B -> B }
        event evInit { Port, Guest }  event Rent each { Key }
        scenario S { assume tampered Guest  cost tamper_bitstream = 50 }"""
    (best,) = api.harden(design_from_text(text), jobs=1).ranking
    assert (best.kind, best.block) == (
        "residue",
        "mitigation No_recover_Ram price 1 { deny recover(via Ram) }",
    )
    assert best.costs["S"].cost == 54


@pytest.mark.parametrize("budget", ["-1", "nan", "1,000", "lots"])
def test_a_bad_budget_is_refused(fpgasec, budget):
    done = fpgasec("harden", SYSTEMS / "sat.fsml", "--budget", budget)
    assert (done.status, done.out, "budget" in done.err) == (2, "", True)


@pytest.mark.parametrize(
    ("prices", "budget", "bought"),
    [((1e9, 0.001), 1e9, ("Much",)), ((0.1, 0.2), 0.3, BOTH), ((0.1, 0.7), 0.1 + 0.7, BOTH)],
)
def test_a_budget_is_kept_to_the_last_digit(prices, budget, bought):
    offers = "mitigation Much price {} {{ cost any *= 9 }}\nmitigation Little price {} {{ cost any *= 2 }}\n"
    result = api.harden(design_from_text(TWO_WAYS + offers.format(*prices)), budget=budget, jobs=1)
    assert (result.status, result.mitigations) == ("optimal", bought)


def test_a_price_that_sums_could_overflow_is_refused(fpgasec, tmp_path):
    model = tmp_path / "dear.fsml"
    model.write_text(TWO_WAYS + "mitigation Dear price 1e308 { deny eavesdrop }\n")
    done = fpgasec("harden", model)
    assert (done.status, done.out) == (2, "")
    assert "dear.fsml:16:12: " in done.err
    assert "the price of Dear is over the limit" in done.err
