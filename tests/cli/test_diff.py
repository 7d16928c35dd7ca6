import json

import pytest
from msgspec.structs import replace

from fpgasec import solve
from fpgasec.resources import shipped
from fpgasec.studies.diff import compare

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
