import math
from dataclasses import replace

import pytest
from click.testing import CliRunner

from benchmarks import everyday
from benchmarks.everyday_designs import FAMILIES, generate_family
from benchmarks.generate import SHAPES, TWISTS, generate
from benchmarks.tools import Answer, Measurement
from fpgasec.model.load import design_from_text


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("twists", [(), TWISTS])
@pytest.mark.parametrize(("slots", "depth"), [(3, 1), (9, 3)])
def test_designs_are_valid_and_of_the_size_asked_for(shape, twists, slots, depth):
    design = design_from_text(generate(shape, slots, depth, twists=twists))
    assert len(design.slots) == slots
    assert max(sum(module.slot == slot for module in design.modules) for slot in range(slots)) == depth


def test_the_seed_alone_decides_the_design():
    assert generate("sparse", 9, 3, 1, TWISTS) == generate("sparse", 9, 3, 1, TWISTS)
    assert generate("sparse", 9, 3, 1, TWISTS) != generate("sparse", 9, 3, 2, TWISTS)


SMALL = ("bus:12x2", "pipeline:9", "regions:3x2", "scenarios:8x3", "card:2x3", "keys:12", "redblack:2")


@pytest.mark.parametrize("case", SMALL)
def test_each_family_is_valid_and_decided_by_its_seed(case):
    assert {each.partition(":")[0] for each in SMALL} == set(FAMILIES)
    texts = [generate_family(case, seed) for seed in range(4)]
    assert all(len(design_from_text(text).scenarios) >= 3 for text in texts)
    assert len(set(texts)) == 4
    assert generate_family(case, 1) == texts[1]


PROOF = Answer("optimal", 50, 50)


@pytest.mark.parametrize(
    ("case", "ours", "peer", "verdict"),
    [
        ("bus:12", (PROOF, 0.9), (PROOF, 0.1), "| met"),
        ("bus:12", (PROOF, 1.1), (PROOF, 0.1), "not proved within 1 s"),
        ("bus:12", (PROOF, 0.9), (PROOF, 1.5), "not 2 times as soon"),
        ("bus:12", (replace(PROOF, open_secrets=2), 0.9), (PROOF, 0.1), "2 secrets not proved"),
        ("bus:12", (PROOF, 0.9), (Answer("optimal", 49, 49), 0.1), "DISAGREES"),
        ("card:2x3", (PROOF, 2), (PROOF, 15), "not 10 times as soon"),
        ("card:2x3", (PROOF, 11), (Answer("out of time"), 30), "0 of 1 reviews"),
        ("card:2x3", (Answer("bounded", 47, 50), 60), (Answer("out of time"), 30), "gap above 5%"),
        ("card:2x3", (Answer("unknown", 47, math.inf), 60), (Answer("out of time"), 30), "no attack within"),
    ],
)
def test_the_everyday_benchmark_names_each_missed_target(case, ours, peer, verdict, monkeypatch):
    monkeypatch.setattr(
        everyday, "measure", lambda tool, *_: Measurement(*(peer, ours)[tool == "fpgasec"], 1)
    )
    done = CliRunner().invoke(
        everyday.main, [case, "--only", "/One", "--peer", "downward"], catch_exceptions=False
    )
    assert verdict in done.output
    assert done.exit_code == (verdict != "| met")
