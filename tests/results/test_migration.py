"""Steps that release 0.1.0 saved say, once upgraded, what the table says."""

import random
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from fpgasec import design_from_text, load, read_report, render_html, render_json
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.results.attack import situations
from fpgasec.results.describe import describe_path, describe_state
from fpgasec.results.migration import upgrade_report
from fpgasec.results.report import Report
from fpgasec.results.structure import describe_structure
from fpgasec.run.describe_runs import replayed_run
from tests.families import FAMILIES
from tests.results.walks import random_walk

SAVED = Path(__file__).parent / "saved_by_0_1_0"


@pytest.fixture(scope="module")
def task():
    design = load(SAVED / "wipes.fsml")
    return ground_scenario(ground(design), design.scenarios[0])


def described_anew(task, steps):
    names = [action.name for action in task.mdp.design.actions]
    actions = [names.index(step.action) for step in steps]
    return describe_path(task, actions)


def test_saved_results_open_with_all_that_a_step_changed(task):
    report = read_report(SAVED / "wipes.json")
    scenario = report.scenarios[0]
    run = scenario.runs[0]
    for steps in (scenario.actions, run.actions, run.policy.actions):
        anew = described_anew(task, steps)
        assert [(each.change, each.cost_rules) for each in steps] == [
            (each.change, each.cost_rules) for each in anew
        ]
    assert any(step.change.ended.get("controlled") for step in scenario.actions)
    assert set([*situations(report.structure, scenario.start, scenario.actions)][-1].leaked) == {
        "First",
        "Second",
    }
    assert report.structure == describe_structure(task.mdp.design)
    assert "met at the medians" in render_html(report)


def test_upgraded_results_can_be_saved_again(tmp_path):
    report = read_report(SAVED / "wipes.json")
    (tmp_path / "again.json").write_text(render_json(report), encoding="utf-8")
    assert read_report(tmp_path / "again.json") == report


def test_the_upgrade_agrees_with_the_table_on_random_walks():
    saved, wipes = read_report(SAVED / "wipes.json"), 0
    for seed in range(40):
        rng = random.Random(seed)
        design = design_from_text(FAMILIES["plain"](rng).text)
        task = ground_scenario(ground(design), design.scenarios[-1])
        steps = describe_path(task, random_walk(task, rng)[0])
        old = tuple(replace(step, change=replace(step.change, ended={}, copies={})) for step in steps)
        scenario = replace(
            saved.scenarios[0], start=describe_state(task, task.start), actions=old, alternatives=(), runs=()
        )
        upgraded = upgrade_report(replace(saved, structure=describe_structure(design), scenarios=(scenario,)))
        assert [as_sets(step.change) for step in upgraded.scenarios[0].actions] == [
            as_sets(step.change) for step in steps
        ]
        wipes += sum(None in step.change.copies.values() for step in steps)
    assert wipes > 10


def as_sets(change):
    return change.copies, {condition: set(names) for condition, names in change.ended.items()}


def test_a_run_from_a_resume_folder_is_described_anew_or_dropped(task):
    old = msgspec.json.decode((SAVED / "wipes.json").read_bytes(), type=Report).scenarios[0].runs[0]
    assert replayed_run(task, old).actions == described_anew(task, old.actions) != old.actions
    assert replayed_run(task, replace(old, actions=old.actions[:-1])) is None
    assert replayed_run(task, replace(old, actions=old.actions[::-1])) is None
    assert replayed_run(task, replace(old, cost=old.cost / 2)) is None
