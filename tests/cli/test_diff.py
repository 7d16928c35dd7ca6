import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from fpgasec import solve
from fpgasec.model.load import design_from_text
from fpgasec.resources import shipped
from fpgasec.studies.diff import compare, diff

GATEWAY = shipped("models") / "gateway.fsml"


@pytest.fixture
def edited(tmp_path):
    def edit(old, new):
        (tmp_path / "new.fsml").write_text(GATEWAY.read_text().replace(old, new))
        return tmp_path / "new.fsml"

    return edit


def changes(finished):
    return {
        each["name"]: (each["change"], {secret["name"]: secret["change"] for secret in each["secrets"]})
        for each in json.loads(finished.out)["scenarios"]
    }


def test_a_cheaper_attack_is_shown_and_fails(fpgasec, edited, tmp_path):
    new = edited("cost eavesdrop = 60", "cost eavesdrop = 50")
    finished = fpgasec("diff", GATEWAY, new, "--markdown", tmp_path / "diff.md")
    assert finished.status == 1
    assert "Remote the goal 82 72 cheaper requirement newly violated" in " ".join(finished.out.split())
    assert "eavesdrop(Aes -> Tenant via PowerRail)" in finished.out
    assert "| Remote | the goal | 82 | 72 | **cheaper** |" in (tmp_path / "diff.md").read_text(
        encoding="utf-8"
    )
    backwards = fpgasec("diff", new, GATEWAY, "--json")
    assert backwards.status == 0
    assert changes(backwards)["Remote"] == ("dearer", {"Aes": "dearer", "Rsa": "dearer", "Filter": "same"})


def test_one_cheaper_secret_is_enough(fpgasec, edited):
    finished = fpgasec("diff", GATEWAY, edited("goal leak", "cost extract(Filter) = 0.5 goal leak"), "--json")
    assert finished.status == 1
    assert changes(finished)["Remote"] == ("same", {"Aes": "same", "Rsa": "same", "Filter": "cheaper"})


def test_a_goal_that_becomes_reachable_is_cheaper(fpgasec, edited):
    assert fpgasec("diff", edited("goal leak", "deny leak goal leak"), GATEWAY).status == 1


def test_names_on_one_side_only_are_listed(fpgasec, edited):
    finished = fpgasec("diff", GATEWAY, edited("Insider", "Tenant"), "--json")
    assert finished.status == 1
    assert {name: change for name, (change, _) in changes(finished).items()} == {
        "Remote": "same",
        "Tenant": "added",
        "Insider": "removed",
    }


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        (">= 80", ">= 90", 1, "same requirement newly violated"),
        (">= 80", ">= 70", 1, "same requirement lowered"),
        ("require cost >= 80", "", 1, "same requirement removed"),
        ("scenario Insider", "// Insider", 1, "removed requirement removed"),
        ("mitigation", "scenario New extends Insider {} mitigation", 1, "added requirement newly violated"),
        ("mitigation", "scenario New extends Remote {} mitigation", 0, "No attack got cheaper"),
        (">= 80", ">= 81", 0, "same requirement violated"),
    ],
)
def test_a_lost_or_newly_violated_requirement_fails(fpgasec, edited, old, new, status, words):
    finished = fpgasec("diff", GATEWAY, edited(old, new))
    assert (finished.status, words in " ".join(finished.out.split())) == (status, True)


def test_of_a_removed_scenario_it_cannot_tell(fpgasec, edited):
    old = edited("mitigation", "scenario Lab {} mitigation")
    assert fpgasec("diff", old, GATEWAY).status == 3
    assert fpgasec("diff", old, GATEWAY, "--scenario", "Remote").status == 0


@pytest.mark.parametrize(
    ("lower_bound", "cost", "change", "status"),
    [(70, 81, "cheaper", 1), (70, 82, "undecided", 3), (82, 90, "undecided", 3), (83, 90, "dearer", 0)],
)
def test_bounds_decide_only_when_they_do_not_overlap(lower_bound, cost, change, status):
    old = solve(GATEWAY, scenarios="Remote", each_secret=True)
    bounded = replace(old.scenarios[0], status="bounded", lower_bound=lower_bound, cost=cost)
    result = compare(old, replace(old, scenarios=(bounded,)))
    assert (result.scenarios[0].change, result.exit_status) == (change, status)


BOX = """
unit "days"
slot Shell, Core, Spare
io Port in Shell stateless
module Key, Seed in Core tags keys
module Log in Spare
secret Root in Key
network Bus { Shell <-> Core, Shell <-> Spare }
sidechannel Rail { Core -> Spare }
residue Ram { Core -> Core }
event evInit { Port, Key, Log }
event Swap { Seed }
capability Lab
need acquired Lab for tamper_bitstream
mitigation Mask price 1 { cost eavesdrop *= 2 }
scenario Base { cost extract = 5  cost any *= 2  GOAL  require cost >= 1 }
scenario Child extends Base { }
"""


def compared(old, new):
    return diff(design_from_text(old), design_from_text(new), jobs=1)


@pytest.mark.parametrize(
    ("old", "new", "is_covered"),
    [
        ("leak any Key, Seed", "leak all Key, Seed", False),
        ("leak any Key, Seed", "leak Key", False),
        ("leak Key", "leak Seed", False),
        ("leak Key", "leak all Key, Seed", False),
        ("leak Key", "control Key", False),
        ("control any Key, Log", "control Log", False),
        ("reach Shell, Spare with Key", "reach Shell with Key", False),
        ("reach Shell with any Key, Root", "reach Shell with Key", False),
        ("leak Key", "leak any Key, Seed", True),
        ("leak all Key, Seed", "leak Key", True),
        ("leak all Key, Seed", "leak any Log, Seed", True),
        ("leak any Seed, Key", "leak any keys", True),
        ("reach Shell with Key", "reach Shell, Spare with any Key, Root", True),
    ],
)
def test_a_requirement_is_lost_unless_its_new_goal_covers_the_old(old, new, is_covered):
    result = compared(*(BOX.replace("GOAL", f"goal {goal}") for goal in (old, new)))
    base = result.scenarios[0]
    assert base.setback == (None if is_covered else "goal changed")
    assert base.change in (("same", "cheaper") if is_covered else ("not compared", "cheaper"))
    assert result.exit_status == (base.change != "same")


def test_a_goal_that_grows_with_the_design_loses_its_requirement():
    old = BOX.replace("GOAL", "goal leak all keys")
    assert compared(old, old.replace("Log in Spare", "Log in Spare tags keys")).exit_status == 1


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("cost any *= 2", 'cost  any*=2 because "Only the layout"', []),
        ("cost any *= 2", "cost any *= 3", ["removed cost any *= 2", "added cost any *= 3"]),
        ("cost extract = 5  cost any *= 2", "cost any *= 2  cost extract = 5", ["moved cost any *= 2"]),
        ("{ }", "{ deny recover  allow leak }", ["added deny recover", "added allow leak"]),
        ("{ }", "{ assume acquired Lab }", ["added assume acquired Lab"]),
        ("{ }", "{ apply Mask }", ["added cost eavesdrop *= 2", "added apply Mask"]),
        ("{ }", "{ cut Shell -> Spare }", ["added cut Shell -> Spare"]),
        ("{ }", "{ need loaded Log for leak }", ["added need loaded Log for leak"]),
        ("Shell <-> Spare", "Shell -> Spare", ["removed network Bus { Spare -> Shell }"]),
        ("Core -> Spare", "Core -> Spare, Core -> outside", ["added sidechannel Rail { Core -> outside }"]),
        ("residue Ram { Core -> Core }", "", ["removed residue Ram { Core -> Core }"]),
        (
            "Swap {",
            "Swap only by Log {",
            ["removed event Swap { Seed }", "added event Swap only by Log { Seed }"],
        ),
        ("in Spare", "in Spare relays", ["removed module Log in Spare", "added module Log in Spare relays"]),
        ("Root in Key", "Root in Log", ["removed secret Root in Key", "added secret Root in Log"]),
        (">= 1", ">= 2", ["removed require cost >= 1", "added require cost >= 2"]),
    ],
)
def test_every_edit_that_a_verdict_rests_on_is_listed_once(old, new, edits):
    text = BOX.replace("GOAL", "goal leak Key")
    assert [f"{each.change} {each.text}" for each in compared(text, text.replace(old, new)).edits] == edits


def test_costs_in_another_unit_cannot_be_compared():
    text = BOX.replace("GOAL", "goal leak Key")
    assert compared(text, text.replace("days", "hours")).exit_status == 3


def test_saved_results_compare_as_their_models_do(fpgasec, edited, tmp_path):
    new = edited("goal leak any", 'deny eavesdrop because "Shielded" goal leak all')
    fpgasec("solve", GATEWAY, "--each-secret", "--save", saved := tmp_path / "old.json")
    models, mixed = (fpgasec("diff", old, new, "--scenario", "Remote") for old in (GATEWAY, saved))
    assert (models.status, models.out) == (1, mixed.out)
    assert 'added deny eavesdrop "Shielded" Remote new.fsml:22' in " ".join(models.out.split())
    assert fpgasec("diff", saved, saved, "--scenario", "Nowhere").status == 2


def test_results_of_the_first_release_show_what_they_hold(fpgasec, tmp_path):
    stored = Path(__file__).parents[1] / "released" / "0.1.0"
    text = (stored / "box.fsml").read_text(encoding="utf-8")
    same = fpgasec("diff", stored / "analysed.json", stored / "box.fsml", "--json")
    assert (same.status, json.loads(same.out)["edits"]) == (0, [])
    (tmp_path / "box.fsml").write_text(
        text.replace("goal leak", "deny extract goal control"), encoding="utf-8"
    )
    done = fpgasec("diff", stored / "analysed.json", tmp_path / "box.fsml")
    assert (done.status, "deny extract" in done.out, "do not list their rules" in done.out) == (1, True, True)


def test_a_violation_that_the_old_search_left_open_is_not_called_new():
    new = solve(GATEWAY, scenarios="Insider", each_secret=True)
    still_open = replace(
        new.scenarios[0], status="unknown", lower_bound=9, cost=None, requirement="undecided"
    )
    result = compare(replace(new, scenarios=(still_open,)), new)
    assert (result.scenarios[0].setback, result.exit_status) == ("now violated", 3)
