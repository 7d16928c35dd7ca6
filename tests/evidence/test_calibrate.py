import math
import random
from dataclasses import replace

import numpy as np
import pytest

import fpgasec as api
from benchmarks.generate import generate
from fpgasec.evidence.records import Counts
from fpgasec.evidence.regimes import choose_regimes, features_of, fit, posterior, sample_of
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text, load_design
from tests.families import DATA_FAMILIES, FAMILIES
from tests.oracle import Oracle

STRUCTURE = """
slot Edge, Core
io Eth in Edge stateless
module Key in Core
network Bus { Edge <-> Core }
event evInit { Eth, Key }
"""
BREAK_IN = "tamper_module(Key via Bus)"


@pytest.fixture
def calibrate(fpgasec, tmp_path):
    def run(rest, rows, structure=STRUCTURE, out="out.fsml"):
        (tmp_path / "in.fsml").write_text(structure + rest)
        (tmp_path / "a.csv").write_text("action,successes,attempts\n" + rows)
        return fpgasec("calibrate", tmp_path / "in.fsml", tmp_path / "a.csv", "-o", tmp_path / out)

    return run


def successes(path, scenario):
    design = load_design(path)
    task = ground_scenario(ground(design), next(each for each in design.scenarios if each.name == scenario))
    return dict(zip((action.name for action in design.actions), task.success, strict=True))


@pytest.mark.parametrize("scenario", ["SCalibrated", "SUncertain"])
def test_a_mitigation_in_place_counts_once(calibrate, tmp_path, scenario):
    rest = "mitigation M price 1 { success tamper_module *= 0.5 }\nscenario S { apply M }"
    assert calibrate(rest, f"{BREAK_IN},200,1000\n").status == 0
    assert successes(tmp_path / "out.fsml", scenario)[BREAK_IN] == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize("rule", ["deny tamper_module", "success tamper_module *= 0.1"])
def test_what_a_mitigation_forbids_is_refused(calibrate, tmp_path, rule):
    done = calibrate(f"mitigation M price 1 {{ {rule} }}\nscenario S {{ apply M }}", f"{BREAK_IN},80,100\n")
    assert (done.status, "in.fsml:7:" in done.err, (tmp_path / "out.fsml").exists()) == (2, True, False)


def test_failures_alone_never_make_an_action_impossible_and_other_kinds_stay(calibrate, tmp_path):
    calibrate("scenario S { success extract = 30% }", f"{BREAK_IN},0,3\n")
    after = successes(tmp_path / "out.fsml", "SCalibrated")
    assert 0.05 < after[BREAK_IN] < 0.5
    assert after["extract(Key)"] == 0.3


@pytest.mark.parametrize(("seen", "is_flagged"), [(30, False), (90, True), (0, True)])
def test_an_uncertain_rule_is_contradicted_only_beyond_its_range(calibrate, seen, is_flagged):
    done = calibrate("scenario S { success tamper_module ~ uniform(0.2, 0.5) }", f"{BREAK_IN},{seen},100\n")
    assert ("Contradicted" in done.out) == is_flagged


PEERS = "module A, B in Core\nevent One { A } event Two { B }\nscenario S { success extract = 0.5 }"


@pytest.mark.parametrize(
    ("rows", "least", "most"),
    [
        ("extract(A),0,1\n", 0.5, 0.5),
        ("extract(A),1,30\nextract(B),0,300\n", 0.5, 0.5),
        ("extract(A),0,300\nextract(B),0,300\nextract(Key),0,2\n", 0.5, 0.5),
        ("extract(A),0,300\nextract(B),0,300\nextract(Key),0,9\n", 0.05, 0.05),
        ("extract(A),0,300\nextract(B),0,300\nextract(Key),9,9\n", 0.95, 0.99),
        ("extract(A),29,30\nextract(B),30,30\n", 0.9, 0.99),
    ],
)
def test_peers_can_make_an_action_easier_but_only_its_own_records_harder(
    calibrate, tmp_path, rows, least, most
):
    calibrate(PEERS, rows)
    assert least <= successes(tmp_path / "out.fsml", "SCalibrated")["extract(Key)"] <= most


@pytest.mark.parametrize(
    ("rule", "seen", "tries"),
    [("", 3, 3), ("= 50%", 1, 3), ("= 50%", 2, 3), ("= 1e-6", 0, 3), ("~ uniform(0.2, 0.9)", 6, 10)],
)
def test_records_that_agree_with_the_model_make_no_draw_dearer(calibrate, tmp_path, rule, seen, tries):
    rule = rule and f"success {BREAK_IN} {rule}"
    done = calibrate(f"scenario S {{ deny tamper_bitstream {rule} }}", f"{BREAK_IN},{seen},{tries}\n")
    assert "Contradicted" not in done.out
    assumed, *calibrated = api.sweep(tmp_path / "out.fsml", samples=200, jobs=1).scenarios
    for scenario in calibrated:
        assert all(new.cost <= old.cost for new, old in zip(scenario.draws, assumed.draws, strict=True))
        assert (scenario.draws == assumed.draws) == (seen != 2)


def test_a_column_that_is_not_read_is_named(fpgasec, tmp_path):
    (tmp_path / "in.fsml").write_text(STRUCTURE, encoding="utf-8")
    (tmp_path / "a.csv").write_text(f"action,successes,attempts,Cost,\n{BREAK_IN},1,2,7,\n", encoding="utf-8")
    done = fpgasec("calibrate", tmp_path / "in.fsml", tmp_path / "a.csv", "-o", tmp_path / "out.fsml")
    assert (done.status, "the column `cost` is ignored" in done.err) == (0, True)


def test_many_actions_that_are_harder_than_assumed_share_a_flag(calibrate):
    structure = "".join(f"module M{n} in Core event E{n} {{ M{n} }}\n" for n in range(12))
    done = calibrate(structure, "".join(f"extract(M{n}),3,4\n" for n in range(12)))
    assert (done.out.count("Contradicted"), "36 of 48" in done.out) == (1, True)


def test_a_copy_in_another_folder_keeps_its_imports(calibrate, tmp_path):
    (tmp_path / "parts.fsml").write_text(STRUCTURE)
    (tmp_path / "far away").mkdir()
    calibrate("", f"{BREAK_IN},5,10\n", structure='import "parts.fsml"\n', out="far away/out.fsml")
    assert successes(tmp_path / "far away" / "out.fsml", "DefaultCalibrated")[BREAK_IN] == pytest.approx(0.5)


def test_two_regimes_are_found_and_beat_both_simple_estimates():
    design = design_from_text(generate("grid", 4, 3))
    truth = np.array([0.1 if action.kind.startswith("tamper") else 0.8 for action in design.actions])
    seen = np.random.default_rng(0).binomial(4, truth)
    features = features_of(design, [action.name for action in design.actions])
    sample = sample_of(features, [Counts(successes, 4) for successes in seen])
    assert choose_regimes(sample) == 2
    estimates = posterior(fit(sample, 2), sample).mean, seen.mean() / 4, (seen + 0.5) / 5
    mixed, *simple = (np.mean(truth * np.log(p) + (1 - truth) * np.log(1 - p)) for p in estimates)
    assert mixed > max(simple)


@pytest.mark.parametrize("seed", range(12))
def test_in_any_design_only_the_action_that_failed_gets_harder(calibrate, tmp_path, seed):
    rng = random.Random(seed)
    blueprint = FAMILIES[DATA_FAMILIES[seed % 3]](rng)
    blueprint = replace(blueprint, scenarios=blueprint.scenarios[:1])
    name = blueprint.scenarios[0].name
    before = Oracle(blueprint, name).success
    likely = [action for action, success in before.items() if success > 0.05]
    tried = rng.choice([action for action in likely if action.startswith(("extract", "recover"))] or likely)
    assert calibrate("", f"{tried},0,1000\n", structure=blueprint.text).status == 0
    after = successes(tmp_path / "out.fsml", f"{name}Calibrated")
    assert [action for action in before if not math.isclose(after[action], before[action])] == [tried]


def test_a_modules_own_secret_is_calibrated_without_the_others_that_it_holds(calibrate, tmp_path):
    calibrate("secret Root in Key", "extract(Key in Key),0,9\n")
    after = successes(tmp_path / "out.fsml", "DefaultCalibrated")
    assert (after["extract(Key)"], after["extract(Root in Key)"]) == (0.05, 1)


def test_a_success_over_a_link_that_is_cut_is_refused(calibrate):
    done = calibrate("scenario S { cut Edge -> Core }", f"{BREAK_IN},1,9\n")
    assert (done.status, "in.fsml:7:14" in done.err, "this cut rules it out" in done.err) == (2, True, True)
    assert "kept" in calibrate("scenario S { cut Edge -> Core }", f"{BREAK_IN},0,9\n").out


def test_failures_under_a_need_are_pointed_out(calibrate):
    done = calibrate("capability Lab  need acquired Lab for tamper_module", f"{BREAK_IN},0,9\n")
    assert "made while this held: need acquired Lab for tamper_module" in " ".join(done.out.split())
