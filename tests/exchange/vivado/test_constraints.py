from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpgasec.exchange.vivado import marking, wiring
from fpgasec.exchange.vivado.constraints import MAX_CONSTRAINT_BYTES, marks_in
from tests.exchange.vivado.handoffs import Sketch, both_ways

MARK = "set_property HD.RECONFIGURABLE true"


def system():
    sketch = Sketch(family="zynq").block("ps", "processing_system7").own("rp_0").own("rp_1").own("video/blur")
    sketch.block("video/fifo", "axis_data_fifo").bus("ps.M0", "rp_0.S").bus("ps.M1", "rp_1.S")
    return sketch.stream("rp_0.M", "video/fifo.S").stream("video/fifo.M", "video/blur.S")


@pytest.fixture
def xdc(tmp_path):
    def save(content):
        (path := tmp_path / "floor.xdc").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return path

    return save


def partitions(drafted):
    return {module.name for module in drafted.design.modules if "partition" in module.tags}


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (f"{MARK} [get_cells a/b]", ["a/b"]),
        ("set_property hd.reconfigurable 1 [get_cells -quiet {a b}] ;# two", ["a", "b"]),
        ('set_property -quiet "HD.RECONFIGURABLE" {TRUE} \\\n  [ get_cells "a" ]', ["a"]),
        (f"{MARK} [get_cells [list a \\\n {{b[0].c}} d[1] e\\[2\\]]]", ["a", "b[0].c", "d[1]", "e[2]"]),
        (f"{MARK} [list [get_cells a] [get_cells b]]", ["a", "b"]),
        ("set_property -dict {DONT_TOUCH true HD.RECONFIGURABLE yes} [get_cells a]", ["a"]),
        ("set_property -dict [list LOC $site HD.RECONFIGURABLE on] [get_cells a]", ["a"]),
        ("set_property -name HD.RECONFIGURABLE -value true -objects [get_cells a]", ["a"]),
        (f'puts "a ; {{ b"; {MARK} [get_cells a]', ["a"]),
        (f"# don't {{ [ \"\n{MARK} [get_cells a]", ["a"]),
        (f"  #{MARK} [get_cells a]", []),
        (f"# a comment goes on \\\n{MARK} [get_cells a]", []),
        ("set_property HD.RECONFIGURABLE false [get_cells a]", []),
        ("set_property PACKAGE_PIN $pin [get_ports {led[0]}]\ncreate_pblock pblock_a", []),
    ],
)
def test_literal_commands_are_read(text, cells):
    assert [(mark.text, mark.is_resolved) for mark in marks_in(text, "x")] == [(cell, True) for cell in cells]


@pytest.mark.parametrize(
    "text",
    [
        f"{MARK} $cell",
        f"{MARK} [get_cells top_i/rp_$index]",
        f"{MARK} [get_cells [lindex $cells 0]]",
        f"{MARK} [get_cells -hierarchical -filter {{NAME =~ *rp*}}]",
        f"{MARK} [current_design]",
        f"{MARK} [get_cells {{}}]",
        MARK,
        "set_property HD.RECONFIGURABLE $on [get_cells a]",
        "set_property HD.RECONFIGURABLE maybe [get_cells a]",
        "set_property $name true [get_cells a]",
        "set_property -dict $settings [get_cells a]",
        f"foreach cell {{a b}} {{\n  {MARK} [get_cells $cell]\n}}",
        f"if {{0}} {{ {MARK} [get_cells a] }}",
        "source more.xdc",
        f"create_clock [get_ports clk\n{MARK} [get_cells a]",
        f"{MARK} {'[list ' * 500}{']' * 500}",
    ],
    ids=range(16),
)
def test_what_only_tcl_could_resolve_is_reported_with_its_line(text):
    assert [(mark.place, mark.is_resolved) for mark in marks_in(f"# first\n\n{text}\n", "x")] == [
        ("x:3", False)
    ]


PIECES = [*'{}[]"\\;#$\n *é', "\\\n", MARK, " [get_cells ", "[list ", "-dict ", "set_property ", "a/b"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_before_it_hides_a_mark_in_silence(noise):
    marks = list(marks_in(f"{noise}\n\n{MARK} [get_cells last]\n", "x"))
    assert marks[-1].text == "last" or not marks[-1].is_resolved


@pytest.mark.parametrize(
    ("cell", "found"),
    [
        ("top_i/rp_0", {"rp_0"}),
        ("board/top_i/rp_0/inst/core", {"rp_0"}),
        ("top_i/rp_*", {"rp_0", "rp_1"}),
        ("*/rp_?/U0", {"rp_0", "rp_1"}),
        ("top_i/video", {"video"}),
        ("top_i/video/fifo", {"video_fifo"}),
    ],
)
def test_a_cell_makes_a_partition_with_a_load_event(draft, xdc, cell, found):
    drafted = draft(system(), xdc(f"{MARK} [get_cells {cell}]"))
    assert partitions(drafted) == found
    assert {name: drafted.events[f"load_{name}"] for name in found} == {name: {name} for name in found}
    assert not drafted.warnings


def test_a_marked_block_keeps_its_names_and_links(draft, xdc):
    plain, marked = draft(system()), draft(system(), xdc(f"{MARK} [get_cells top_i/rp_0]"))
    assert (marked.modules, marked.networks) == (plain.modules, plain.networks)
    rules = "deny tamper_module  deny reconfigure(evInit)  goal control rp_0"
    assert (marked.cost(rules), draft(system()).cost(rules)) == (2, inf)


def test_a_marked_fifo_becomes_a_module_and_no_barrier(draft):
    links = draft(system(), "--partition", "fifo").links - both_ways(("ps", "rp_0"), ("ps", "rp_1"))
    assert links == {("rp_0", "video_fifo"), ("video_fifo", "video_blur"), ("rp_0", "video_blur")}


def test_partition_does_by_hand_what_a_constraint_does(draft, refusal, tmp_path):
    file = Sketch("sharpen").block("port", "axi_hwicap").save(tmp_path / "sharpen.hwh")
    drafted = draft(system(), "--group", "--partition", "video", "--partial", f"video={file}")
    assert drafted.modules["video"] == ["video", "video_sharpen"]
    assert drafted.configures.keys() == {"ps", "video_sharpen"}
    assert "no such block or hierarchy" in refusal(system(), "--partition", "audio")
    assert "processing system cannot" in refusal(system(), "--partition", "ps")


def test_a_container_that_is_marked_too_stays_as_it_is(draft, xdc):
    sketch = system().container("box/rp", "add", "sub")
    constraints = xdc(f"{MARK} [get_cells {{top_i/box/rp top_i/box}}]")
    assert draft(sketch, constraints).events == draft(sketch).events


@pytest.mark.parametrize(
    ("text", "found", "warning"),
    [
        (
            f"{MARK} [get_cells counter]",
            set(),
            "floor.xdc:1: the partition counter is outside the block design",
        ),
        (f"{MARK} [get_cells top_i]", set(), "the partition top_i is outside"),
        (f"{MARK} [get_cells top_i/gone]", set(), "top_i/gone matches no fabric block"),
        (f"{MARK} [get_cells top_i/ps/inst]", set(), "matches no fabric block"),
        (f"{MARK} [get_cells u_bd/rp_1]", {"rp_1"}, "is not in top_i, and is taken to be /rp_1"),
        (
            f"{MARK} [get_cells $rp]\n{MARK} [get_cells top_i/rp_0]",
            {"rp_0"},
            "[get_cells $rp]` is not literal",
        ),
        ("create_pblock pblock_rp", set(), "no command in floor.xdc"),
    ],
)
def test_what_cannot_be_placed_is_a_warning_and_a_doubt(draft, xdc, text, found, warning):
    drafted = draft(system(), xdc(text))
    assert partitions(drafted) == found
    assert warning in drafted.warnings
    assert any(warning in doubt.text for doubt in drafted.doubts)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-8", "\r")])
def test_constraints_as_people_save_them(draft, xdc, encoding, end):
    text = f"# © Müller\n{MARK} \\\n\t[get_cells top_i/rp_0]\n"
    assert partitions(draft(system(), xdc(text.replace("\n", end).encode(encoding)))) == {"rp_0"}


def test_a_folder_brings_its_constraints(draft, xdc, tmp_path):
    xdc(f"{MARK} [get_cells top_i/rp_0]")
    assert partitions(draft(system(), tmp_path)) == {"rp_0"}
    xdc("create_clock -period 10 [get_ports clk]")
    assert not draft(system(), tmp_path).warnings


def test_bad_constraints_are_refused(refusal, xdc, tmp_path, monkeypatch):
    assert "No such file" in refusal(system(), tmp_path / "missing.xdc")
    assert "UTF-16" in refusal(system(), xdc(MARK.encode("utf-16")))
    assert "limit of 4 MiB" in refusal(system(), xdc(b" " * (MAX_CONSTRAINT_BYTES + 1)))
    assert "give the hand-off of the top design first" in refusal(xdc(MARK))
    monkeypatch.setattr(marking, "MAX_MARKS", 2)
    assert "limit of 2" in refusal(system(), xdc(f"{MARK} [get_cells {{a b c}}]"))


def test_only_patterns_count_towards_the_limit_on_matching(refusal, draft, xdc, monkeypatch):
    many = Sketch()
    for index in range(100):
        many.own(f"b{index}")
    monkeypatch.setattr(wiring, "MAX_STEPS", 500)
    literal = "".join(f"{MARK} [get_cells top_i/b{index}]\n" for index in range(100))
    assert len(partitions(draft(many, xdc(literal)))) == 100
    assert "patterns takes more than the limit of 500" in refusal(many, xdc(literal.replace("/b", "/?")))
    assert "floor.xdc:1: a cell's path is longer" in refusal(many, xdc(f"{MARK} [get_cells {'*b' * 501}]"))
