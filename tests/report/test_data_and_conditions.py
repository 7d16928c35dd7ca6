"""Shared secrets, relays, residues, instances, capabilities, needs and cuts, as reports show them."""

import re
from html import unescape

import pytest

from fpgasec import (
    design_from_text,
    read_report,
    render_csv,
    render_html,
    render_json,
    render_markdown,
    solve,
)
from fpgasec.report.plots import render_plots
from tests.report.pages import CARD, card
from tests.report.test_pictures import texts


def test_each_kind_of_step_is_told_in_plain_words():
    assert {step.words for step in card().scenarios[0].actions} == {
        "Acquire Key: The bitstream key",
        "Tamper with the bitstream of Mallory@R1 in storage",
        "Trigger or wait for Rent, which loads Mallory@R1, and so gain control of Mallory@R1",
        "From R1, recover the secret Frames held by Aes out of the residue Ddr",
        "Move the secret Frames from R1 to Bridge, over Dma",
        "Let Mmu relay the secret Frames from Bridge to Edge, over Dma",
        "Leak the secret Frames through Host, which relays it",
    }
    assert [each.goal.text for each in card().scenarios[:3]] == [
        "leak Frames",
        "bring Aes into Bridge",
        "acquire Key",
    ]


def test_needs_and_cuts_are_assumptions_and_causes():
    tenant, *_, cut, locked = card().scenarios
    listed = {(each.kind, each.line.because) for each in tenant.assumptions}
    assert listed >= {("need", "Bitstreams are signed"), ("cut", "The host only listens")}
    assert [each.line.because for each in cut.blockers[0].lines] == ["The link is severed"]
    assert "Only the host maps memory" in [each.line.because for each in locked.blockers[0].lines]


@pytest.mark.parametrize("render", [render_html, render_markdown, render_csv])
def test_each_form_has_the_unit_and_the_reason_of_a_requirement(render):
    assert all(words in unescape(render(card())) for words in ("person-days", "SR-7"))


def test_the_diagram_has_every_construct():
    written = texts(render_plots(card())["1-Tenant-attack.svg"])
    assert {"Key", "Mallory@R1", "relays", "io relays", "residue Ddr"} <= set(written)
    assert written.count("Frames") == 2


def test_the_results_can_be_saved_and_read(tmp_path):
    (tmp_path / "card.json").write_text(render_json(card()), encoding="utf-8")
    assert read_report(tmp_path / "card.json") == card()


def test_show_has_every_construct(fpgasec, tmp_path):
    (tmp_path / "card.fsml").write_text(CARD, encoding="utf-8")
    shown = re.sub(" +", " ", fpgasec("show", tmp_path / "card.fsml", "--scenario", "Spread").out)
    for line in (
        "Bridge Mmu stateless; relays",
        "R0 tags regions Empty@R0",
        "Frames held by Mmu, Aes",
        "Ddr R0 -> R0, R0 <-> R1, R1 -> R1",
        "Rent loads any one of Mallory@R0, Mallory@R1, Aes",
        "Key The bitstream key",
        "goal reach Bridge with Aes",
        "Cost (person-days)",
        "tamper_bitstream(Mallory@R1 via storage) 1 100% 1 default, need card.fsml:13",
        "transfer(Edge -> Bridge via Dma) 1 100% cut default, cut card.fsml:16",
    ):
        assert line in shown


def test_a_break_in_never_comes_over_a_link_that_is_cut():
    design = design_from_text("""slot P, Q, R  io A in P  io B in Q  module C in R
        network Bus { P -> R, Q -> R }  event evInit { A, B, C }
        scenario Only { assume tampered A, B  deny tamper_bitstream  cut P -> R  goal control C }""")
    assert solve(design).scenarios[0].actions[0].words == "Take control of C from Q, over Bus"


@pytest.mark.parametrize(
    ("scenario", "notice"),
    [
        ("deny tamper_bitstream  goal control all Core", "break into Core twice"),
        ("deny tamper_module  goal control all Core", "break into the stored bitstreams twice"),
        ("deny tamper_module  need acquired Key for tamper_bitstream  goal control all Core", None),
        ("deny tamper_bitstream  need acquired Key for tamper_module  goal control all Core", None),
        ("deny tamper_bitstream  goal control all Core@P, Other", None),
    ],
)
def test_a_break_in_that_is_paid_for_twice_is_pointed_out(scenario, notice):
    design = "slot P, Q, R  io Core in P, Q  io Other in R  event evInit { Core, Other }  capability Key  "
    text = render_markdown(solve(design_from_text(f"{design} scenario Only {{ {scenario} }}")))
    assert re.findall(r"pays to (.*?)\. .* declare it as a capability", text) == [notice] * bool(notice)
