"""What tags, placement, `amend`, needs and cuts stand for."""

import pytest

from fpgasec.model.catalogue import exact_selector
from fpgasec.model.fragments import parse_rule
from fpgasec.model.load import check_file, design_from_text
from tests.known import DESIGNS

CARD = """slot Shell
slot R0, R1 tags regions
io Net in Shell relays configures regions tags ports
module Empty in regions stateless
module Aes in R0, R1 tags cores
secret Key in Net, Aes@R1
network Bus { Shell <-> regions }
network Chain { R0 -> R1 }
amend network B* tags buses
sidechannel Rail { R1 -> outside }
residue Ram { R0 -> regions }
event evInit { Shell, Empty }
event Load only by ports each { cores }
capability Lab
capability Flaw
"""
DESIGN = design_from_text(CARD)


def selected(selector):
    return [DESIGN.actions[action].name for action in parse_rule(DESIGN, f"deny {selector}").actions]


def scenario(body):
    return design_from_text(f"{CARD} scenario S {{ {body} }}").scenarios[0]


def test_the_examples_of_each_construct_draw_no_complaint():
    complaints = [check_file(path).diagnostics for path in (DESIGNS / "data").glob("*.fsml")]
    assert complaints == [()] * 13


def test_instances_share_one_secret():
    assert [module.name for module in DESIGN.modules] == ["Net", "Empty@R0", "Empty@R1", "Aes@R0", "Aes@R1"]
    holders = [(secret.name, secret.holders) for secret in DESIGN.secrets]
    assert holders == [("Net", (0,)), ("Aes", (3, 4)), ("Key", (0, 4))]


def test_a_tag_of_one_slot_places_a_module_too():
    design = design_from_text("module M in t  slot A  amend slot A tags t  event evInit { M@A }")
    assert [module.name for module in design.modules] == ["M@A"]


@pytest.mark.parametrize(
    ("selector", "actions"),
    [
        ("extract(Net)", ["extract(Net)", "extract(Key in Net)"]),
        ("extract(Net in Net)", ["extract(Net)"]),
        ("extract(Key)", ["extract(Key in Net)", "extract(Key in Aes@R1)"]),
        ("extract(Aes@R1)", ["extract(Aes in Aes@R1)", "extract(Key in Aes@R1)"]),
        ("extract(Key in regions)", ["extract(Key in Aes@R1)"]),
        ("extract(Aes in R0)", ["extract(Aes in Aes@R0)"]),
        ("eavesdrop(Key)", ["eavesdrop(Key in Aes@R1 -> outside via Rail)"]),
        ("recover(-> R0)", ["recover(Aes in Aes@R0 -> R0 via Ram)"]),
        ("reconfigure(Load)", ["reconfigure(Load -> Aes@R0)", "reconfigure(Load -> Aes@R1)"]),
        ("reconfigure(-> R1)", ["reconfigure(Load -> Aes@R1)"]),
        ("transfer(regions -> regions)", ["transfer(R0 -> R1 via Chain)"]),
        ("transfer(R0 via buses)", ["transfer(R0 -> Shell via Bus)"]),
        ("tamper_bitstream(Empty@R0 via ports)", ["tamper_bitstream(Empty@R0 via Net)"]),
        ("any(Lab)", ["acquire(Lab)"]),
    ],
)
def test_selectors(selector, actions):
    assert selected(selector) == actions


def test_each_action_has_a_selector_of_its_own():
    for action in DESIGN.actions:
        assert action.name in selected(action.name)
        assert selected(exact_selector(DESIGN, action)) == [action.name]


@pytest.mark.parametrize(
    ("declaration", "links"),
    [
        ("network N { t <-> t }", "AB BA"),
        ("network N { mesh A, t, C }", "AB AC BA BC CA CB"),
        ("sidechannel N { A -> t -> C }", "AB AC BC"),
        ("residue N { t -> t }", "AA AB BA BB"),
        ("residue N { mesh A, C }", "AA AC CA CC"),
        ("residue N { A <-> A }", "AA"),
    ],
)
def test_links_of_tags(declaration, links):
    design = design_from_text(f"slot A, B tags t  slot C  io M in t, C  event evInit {{ M }} {declaration}")
    (network,) = (*design.networks, *design.side_channels, *design.residues)
    assert sorted("ABC"[start] + "ABC"[end] for start, end in network.links) == links.split()


def test_a_tag_within_the_limit_is_not_counted_twice():
    slots = ", ".join(f"S{index}" for index in range(355))
    text = f"slot {slots} tags t  slot A  io M in A  module P in t stateless  event evInit {{ M, P }}"
    assert len(design_from_text(text + "sidechannel C { t <-> t }").side_channels[0].links) == 355 * 354


def test_amendments_add_up_in_any_order():
    design = design_from_text(
        """amend module uart_*, cpu configures B tags y   amend module *_0 relays stateless configures A
        slot A, B, C  io uart_0 in A stateless tags x  module cpu in B  module uart in C
        event evInit { A, B, C }"""
    )
    options = [(each.relays, each.secret, each.configures, each.tags) for each in design.modules]
    assert options == [(True, None, (0, 1), ("x", "y")), (False, 0, (1,), ("y",)), (False, 1, (), ())]


@pytest.mark.parametrize(
    ("goal", "quantifier", "targets"),
    [
        ("leak Aes", "all", ("Aes",)),
        ("leak Net", "all", ("Net",)),
        ("leak regions", "all", ("Aes",)),
        ("leak any Aes@R0, Key", "any", ("Aes", "Key")),
        ("leak all", "all", ("Net", "Aes", "Key")),
        ("control any R0", "any", ("Empty@R0", "Aes@R0")),
        ("control all Aes", "all", ("Aes@R0", "Aes@R1")),
        ("acquire any", "any", ("Lab", "Flaw")),
        ("reach regions with any Key, Net", "any", ("Net", "Key")),
    ],
)
def test_goals(goal, quantifier, targets):
    checked = scenario(f"goal {goal}").goal
    assert (checked.quantifier, DESIGN.target_names(checked)) == (quantifier, targets)
    assert checked.slots == ((1, 2) if "reach" in goal else ())


@pytest.mark.parametrize(
    ("condition", "clauses"),
    [
        ("controlled all Aes", [[("controlled", 3)], [("controlled", 4)]]),
        ("loaded any R0 or acquired Flaw", [[("loaded", 1), ("loaded", 3), ("acquired", 1)]]),
        ("leaked cores or leaked Aes", [[("leaked", 1)]]),
    ],
)
def test_needs(condition, clauses):
    (need,) = scenario(f"need {condition} for leak").needs
    assert [list(clause) for clause in need.clauses] == clauses


@pytest.mark.parametrize(
    ("cut", "links"),
    [
        ("R0 -> R1", {(1, 1, 2)}),
        ("R1 <-> R0", {(1, 1, 2)}),
        ("Shell -> R0 -> regions", {(0, 0, 1), (1, 1, 2)}),
        ("regions <-> Shell via buses", {(0, 0, 1), (0, 1, 0), (0, 0, 2), (0, 2, 0)}),
    ],
)
def test_cuts(cut, links):
    assert scenario(f"cut {cut}").cuts[0].links == links


def test_conditions_and_reasons_are_inherited():
    design = design_from_text(
        CARD
        + """unit "days"  scenario Child extends Parent { need acquired Flaw for leak  assume acquired Flaw }
        scenario Parent { cut R0 -> R1  assume acquired Lab  goal leak Key  require unreachable because "R7" }
        need acquired Lab for extract"""
    )
    child = design.scenarios[0]
    assert [need.text for need in child.needs] == [
        "need acquired Lab for extract",
        "need acquired Flaw for leak",
    ]
    assert (len(child.cuts), child.acquired, child.requirement.because, design.unit) == (
        1,
        {0, 1},
        "R7",
        "days",
    )


def test_an_instance_mentions_its_module_and_its_slot():
    names = check_file("card.fsml", lambda _: CARD).names.spaces["shared"]
    at = CARD.index("Aes@R1")
    for name, start in (("Aes", at), ("R1", at + 4), ("Aes@R1", at)):
        assert (start, start + len(name)) in [(token.start, token.end) for token in names[name].mentions]
