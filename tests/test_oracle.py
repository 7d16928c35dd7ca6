"""The oracle itself, on designs whose answers are known, and the families of random designs."""

import contextlib
import math
import random
from collections import Counter

import pytest
from hypothesis import given, reject, settings

from tests.blueprint import Blueprint, Event, Goal, Links, Mitigation, Module, Rule, Scenario, Selector
from tests.families import FAMILIES, family_designs, with_mitigations
from tests.known import known_costs
from tests.oracle import Oracle, TooLarge
from tests.reading import read_blueprint

GATEWAY = Blueprint(
    slots=("Shell", "Crypto", "Tenant"),
    modules=(
        Module("Ethernet", "Shell", io=True, stateless=True),
        Module("Aes", "Crypto", tags=("keys",)),
        Module("Rsa", "Crypto", tags=("keys",)),
        Module("Filter", "Tenant"),
    ),
    networks=(
        Links(
            "network",
            "Bus",
            (("Shell", "Crypto"), ("Crypto", "Shell"), ("Shell", "Tenant"), ("Tenant", "Shell")),
        ),
    ),
    side_channels=(Links("sidechannel", "PowerRail", (("Crypto", "Tenant"),)),),
    events=(Event("evInit", ("Ethernet", "Aes", "Filter")), Event("LoadRsa", ("Rsa",))),
    scenarios=(
        Scenario(
            "Remote",
            rules=(
                Rule("deny", Selector("tamper_bitstream", routes=("storage",))),
                Rule("cost", Selector("tamper_module"), "=", 10),
                Rule("success", Selector("tamper_module", ("keys",), routes=("Bus",)), "=", 0.05),
                Rule("cost", Selector("eavesdrop"), "=", 60),
            ),
            goal=Goal("leak", "any", ("keys",)),
        ),
        Scenario("Insider", "Remote", tampered=("Filter",)),
    ),
    mitigations=(
        Mitigation("RailFilter", 15, (Rule("cost", Selector("eavesdrop"), "*=", 4),)),
        Mitigation("AirGap", 99, (Rule("deny", Selector("leak")),)),
    ),
)


@pytest.mark.parametrize(
    ("scenario", "mitigations", "cost"),
    [
        ("Remote", (), 82),
        ("Insider", (), 72),
        ("Remote", ["RailFilter"], 213),
        ("Remote", ["AirGap"], math.inf),
    ],
)
def test_gateway_costs(scenario, mitigations, cost):
    assert Oracle(GATEWAY, scenario, mitigations).cheapest().cost == cost


def test_replay_takes_only_an_attack_that_works():
    oracle = Oracle(GATEWAY, "Remote")
    attack = oracle.cheapest().actions
    assert oracle.replay(attack) == 82
    for broken in (attack[1:], attack[:-1], ("tamper_bitstream(Aes via storage)", *attack)):
        with pytest.raises(AssertionError):
            oracle.replay(broken)


def test_the_search_keeps_to_its_state_limit():
    with pytest.raises(TooLarge):
        Oracle(GATEWAY, "Remote").cheapest(max_states=3)


@settings(max_examples=60)
@given(family_designs())
def test_leaving_other_secrets_alone_changes_no_cost(blueprint):
    oracle = Oracle(blueprint, "Base")
    try:
        truth = oracle.cheapest(max_states=3000).cost
    except TooLarge:
        reject()
    assert oracle.cheapest(only_goal_secrets=True).cost == pytest.approx(truth, rel=1e-12)


@pytest.mark.parametrize(("folder", "count"), [("valid", 86), ("data", 25), ("random", 120)])
def test_the_known_costs(folder, count):
    cases = known_costs(folder)
    for path, scenario, cost in cases:
        answer = Oracle(read_blueprint(path), scenario).cheapest(only_goal_secrets=True)
        assert answer.cost == pytest.approx(cost, rel=1e-9), (path.name, scenario)
    assert len(cases) == count


@pytest.mark.parametrize("family", FAMILIES)
def test_most_designs_of_a_family_are_solved_and_read_back_from_their_text(family, tmp_path):
    outcomes = Counter()
    for seed in range(20):
        rng = random.Random(seed)
        blueprint = with_mitigations(rng, FAMILIES[family](rng), 4)
        (tmp_path / "drawn.fsml").write_text(blueprint.text, encoding="utf-8")
        drawn, read = (
            Oracle(each, "Base", ["More3"]) for each in (blueprint, read_blueprint(tmp_path / "drawn.fsml"))
        )
        assert (read.actions, read.expected_cost, read.start) == (
            drawn.actions,
            drawn.expected_cost,
            drawn.start,
        )
        with contextlib.suppress(TooLarge):
            outcomes[drawn.cheapest(5000, only_goal_secrets=True).cost < math.inf] += 1
    assert outcomes.total() >= 16
    assert outcomes[True] >= 8
