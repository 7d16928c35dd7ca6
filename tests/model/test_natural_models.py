"""Models written as an engineer would write them cost what the real attack does."""

import re
from pathlib import Path

import pytest

from fpgasec import design_from_text, solve

ROOT = Path(__file__).parents[2]
RECIPES = re.findall(r"```fsml\n(.*?)```", (ROOT / "docs/modelling.md").read_text("utf-8"), re.DOTALL)


def costs(design):
    results = solve(design, jobs=1).scenarios
    assert {result.status for result in results} <= {"optimal", "unreachable"}
    return {result.name: result.cost for result in results}


@pytest.mark.parametrize(
    ("scenario", "true_cost", "said", "unsaid", "flattering_cost"),
    [
        ("Neighbour", 23, " relays", "", 523),
        ("Laboratory", 110, r"(= 100)(\s+cost tamper_bitstream) = 3", r"= 1e-9\2 = 103", 310),
        ("Remote", 34, "in Store, Engine", "in Store", None),
        ("NextTenant", 3, "(?m)^(residue|scenario Scrubbed|mitigation).*", "", None),
        ("BothEngines", 105, "(?m)^need.*| relays", "", None),
    ],
    ids=["an honest MMU", "one device key", "a key in the engine", "uncleared memory", "a comparator"],
)
def test_what_is_left_unsaid_flatters_a_design(scenario, true_cost, said, unsaid, flattering_cost):
    (text,) = (recipe for recipe in RECIPES if f"scenario {scenario} " in recipe)
    assert costs(design_from_text(text))[scenario] == true_cost
    assert costs(design_from_text(re.sub(said, unsaid, text)))[scenario] == pytest.approx(flattering_cost)


@pytest.mark.parametrize("regions", [1, 2, 6])
def test_more_regions_add_no_secret_and_no_safety(regions):
    design = design_from_text(
        f"""slot Shell  slot {", ".join(f"R{index}" for index in range(regions))} tags regions
        io Port in Shell stateless
        module Empty in regions stateless
        module {", ".join(f"Core{index}" for index in range(12))} in regions tags cores
        network Bus {{ Shell <-> regions }}
        event evInit {{ Port, Empty }}
        event Load each {{ cores }}
        scenario One {{ deny tamper_bitstream  cost tamper_module(cores) = 10  goal leak Core7 }}
        scenario Two extends One {{ goal leak all Core0, Core1 }}"""
    )
    assert len(design.secrets) == 12
    assert costs(design) == {"One": 15, "Two": 28}


SHIPPED = {
    "card": {"Tenant": 8, "Scrubbed": 57, "Fenced": 78, "Isolated": 117, "Library": 101},
    "redblack": {"Network": 114, "Key": 114, "Inject": 114, "Availability": 101}
    | {"Diverse": 254, "DiverseKey": 169},
    "cloud": {"Tenant": 50.2, "AnyTenant": 50.2, "AllTenants": 146.5, "Takeover": 200}
    | {"Fenced": 63, "Cleared": 194.7},
    "sat": {"Orbit": 76, "AnyCritical": 76, "Ota": 131, "Hardened": 270, "UpdateKey": 83},
    "sdr": {"Air": 132, "RedBlack": 130, "Signed": 178, "Nearby": 150, "Captured": 16},
}


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_costs_what_its_comments_add_up_to(name):
    assert costs(ROOT / "models" / f"{name}.fsml") == pytest.approx(SHIPPED[name], abs=0.05)
