import json
import os
import zipfile
from pathlib import Path

import pytest

from fpgasec.exchange.vivado import reading, wiring
from fpgasec.model.load import load_design
from fpgasec.syntax.formatter import format_text
from fpgasec.syntax.limits import MAX_MODULES, MAX_SLOTS
from tests.exchange.vivado.handoffs import Sketch, archive_index, save_archive, with_glue

SMALL = Sketch().stream("a.M", "b.S").xml()
ARCHIVE = {"sysdef.xml": archive_index("top.hwh"), "top.hwh": SMALL}


@pytest.mark.parametrize("index", ["sysdef.xml", "hwdef.xml"])
def test_the_index_names_the_top_design_of_an_archive(draft, tmp_path, index):
    larger = Sketch().stream("x.M", "y.S").stream("y.M", "z.S").xml()
    members = {"larger.hwh": larger, "hwdef.xml": archive_index("larger.hwh"), "top.hwh": SMALL}
    members[index] = archive_index("top.hwh", larger="SCOPED_BD")
    assert draft(save_archive(tmp_path / "top.xsa", members)).slots == ["a", "b"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_gives_the_same_draft(draft, tmp_path, encoding):
    path = tmp_path / "top.hwh"
    path.write_bytes(SMALL)
    clean = draft(path).text
    path.write_text(SMALL.decode().partition("\n")[2].replace("><", ">\r\n<"), encoding=encoding)
    assert draft(path).text == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a Vivado hand-off"),
        (b"\x00\x09\x0f\xf0 a bitstream", "not a Vivado hand-off"),
        (b'{"design": {}}', "not a Vivado hand-off"),
        (b"<html></html>", "not a Vivado hand-off"),
        (b'<?xml version="1.0" encoding="none"?><EDKSYSTEM/>', "not a Vivado hand-off"),
        (SMALL[:-40], "truncated"),
        (b"PK\x03\x04 and no more", "truncated"),
        (b"<EDKSYSTEM/>", "no SYSTEMINFO"),
        (b'<!DOCTYPE a [<!ENTITY x "y">]><EDKSYSTEM NAME="&x;"/>', "entities"),
        (b'<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><EDKSYSTEM>&x;</EDKSYSTEM>', "entities"),
        (Sketch().block("pll", "clk_wiz").xml(), "nothing to model"),
        (Sketch().block("a").block("a").xml(), "2 blocks are called /a"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_by_name_and_cause(refusal, tmp_path, content, cause):
    (path := tmp_path / "bad.hwh").write_bytes(content)
    message = refusal(path)
    assert message.startswith(f"error: {path}: ")
    assert cause in message


def test_what_is_no_file_is_refused(refusal, tmp_path):
    assert "No such file" in refusal(tmp_path / "missing.hwh")
    assert "it is a folder" in refusal(tmp_path)
    if os.name == "posix":
        os.mkfifo(tmp_path / "pipe.hwh")
        assert "not a regular file" in refusal(tmp_path / "pipe.hwh")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({}, "has no hand-off"),
        ({"top.bit": "bits", "sysdef.xml": "<Project/>"}, "has no hand-off"),
        ({"sysdef.xml": archive_index("top.hwh")}, "top.hwh, which is missing"),
        (ARCHIVE | {"top.hwh": SMALL[:-40]}, "top.hwh: the XML is truncated"),
    ],
)
def test_a_bad_archive_is_refused(refusal, tmp_path, members, cause):
    assert cause in refusal(save_archive(tmp_path / "top.xsa", members))


def test_no_damage_to_an_archive_ends_in_a_fault(fpgasec, tmp_path):
    whole = save_archive(tmp_path / "top.xsa", ARCHIVE).read_bytes()
    statuses = set()
    for place in range(0, len(whole), 3):
        (tmp_path / "top.xsa").write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        statuses.add(fpgasec("import", tmp_path / "top.xsa", "-o", tmp_path / "out.fsml", "--force").status)
    assert statuses == {0, 2}


def test_size_limits(refusal, tmp_path):
    huge = SMALL + b" " * reading.MAX_XML_BYTES
    message = refusal(save_archive(tmp_path / "top.xsa", ARCHIVE | {"top.hwh": huge}))
    assert "expands past the limit of 64 MiB" in message
    with (tmp_path / "top.hwh").open("wb") as file:
        file.truncate(len(huge))
    assert "limit of 64 MiB" in refusal(tmp_path / "top.hwh")
    assert "compressed in a way" in refusal(save_archive(tmp_path / "top.xsa", ARCHIVE, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize(("module", "limit"), [(reading, "MAX_ELEMENTS"), (wiring, "MAX_STEPS")])
def test_work_limits(refusal, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    assert "the limit of 3" in refusal(Sketch().stream("a.M", "b.S"))


def test_shapes_that_would_take_quadratic_time_are_refused_first(refusal, draft):
    assert draft(Sketch().block("a/" * (reading.MAX_DEPTH - 1) + "b")).modules
    assert "deeper than the limit of 32" in refusal(Sketch().block("a/" * reading.MAX_DEPTH + "b"))
    designs = (f"design_{index}" for index in range(MAX_MODULES + 1))
    assert "list more than 10_000 designs" in refusal(Sketch().container("region", *designs))


def test_a_line_break_in_an_ip_s_name_hides_no_configuration_port(draft):
    assert list(draft(Sketch().block("port", "icap_\n").block("a")).configures) == ["port"]


def test_a_draft_that_the_language_would_refuse_is_not_written(refusal):
    many, ports = Sketch(), Sketch()
    for index in range(MAX_SLOTS + 1):
        many.block(f"block_{index}")
    for index in range(600):
        ports.block(f"port_{index}", "axi_hwicap")
    assert "--group" in refusal(many)
    assert "--group" in refusal(ports)


def test_only_force_overwrites_and_never_an_input(fpgasec, tmp_path):
    (top := tmp_path / "top.hwh").write_bytes(SMALL)
    (output := tmp_path / "design.fsml").write_text("mine")
    refused = fpgasec("import", top, "-o", output)
    assert (refused.status, output.read_text()) == (2, "mine")
    assert "--force" in refused.err
    assert fpgasec("import", top, "-o", top, "--force").status == 2
    assert top.read_bytes() == SMALL
    top.write_bytes(SMALL[:-40])
    assert (fpgasec("import", top, "-o", output, "--force").status, output.read_text()) == (2, "mine")
    top.write_bytes(SMALL)
    assert fpgasec("import", top, "-o", output, "--force").status == 0
    assert "slot a_slot" in output.read_text()


def test_scenarios_live_in_a_file_that_imports_the_draft(draft, fpgasec, tmp_path):
    draft(Sketch().wire("pin", "port.d").bus("port.M", "vault.S").stream("port.OUT", "sink.S"))
    (review := tmp_path / "review.fsml").write_text(
        'import "draft.fsml"\n'
        "scenario Vault { deny tamper_bitstream  goal leak vault }\n"
        "scenario Sink extends Vault { goal leak sink }\n"
    )
    results = json.loads(fpgasec("solve", review, "--json").out)["scenarios"]
    assert [(result["status"], result["cost"]) for result in results] == [
        ("optimal", 5),
        ("unreachable", None),
    ]


def test_awkward_names_give_a_valid_draft(draft):
    names = [
        "module",
        "io",
        "mesh",
        "evInit",
        "direct",
        "0",
        "a/b",
        "a_b",
        "x",
        "x_slot",
        "é",
        "è",
        "n" * 400,
    ]
    sketch = Sketch("design").container("outside", "any").container("mesh_", "in")
    for name in names:
        sketch.bus(f"{name}.M", f"outside.{len(sketch.blocks)}")
    drafted = draft(sketch)
    assert len(drafted.slots) == len(names) + 2
    assert len(drafted.links) == 2 * len(names)
    assert format_text(drafted.text) == drafted.text


def test_text_from_the_file_stays_text(draft):
    nasty = '"\\ */\nslot Injected\u2028slot Too\u202e\x9b31m\r'
    sketch = Sketch(nasty).block(f"a{nasty}", nasty).wire(f"a{nasty}.{nasty}", "b.d").wire(nasty, "b.e")
    sketch.root.set("VIVADOVERSION", nasty)
    drafted = draft(sketch.container("rp", "one", 'x"y'))
    assert len(drafted.slots) == 3
    assert drafted.design.title.startswith('"\\ */')
    assert drafted.text.replace("\n", "").isprintable()
    assert drafted.summary.isprintable()
    assert format_text(drafted.text) == drafted.text


def test_the_order_of_the_file_does_not_matter(draft):
    sketch = (
        Sketch().block("hub", "smartconnect").bus("cpu.M", "hub.S").bus("hub.M0", "a.S").bus("hub.M1", "b.S")
    )
    first = draft(sketch).text
    sketch.modules[:] = reversed(sketch.modules)
    assert draft(sketch).text == first


def test_a_name_never_passes_to_a_new_block(draft):
    sketch = Sketch().block("a_b").block("c")
    assert draft(sketch).events["evInit"] == {"a_b", "c"}
    names = draft(sketch.block("a/b")).events["evInit"]
    assert (len(names), names & {"a_b", "c"}) == (3, {"c"})


def test_every_name_and_action_of_a_released_draft_stays(draft):
    released, drafted = load_design(Path(__file__).with_name("released_draft.fsml")), draft(with_glue())
    assert {action.name for action in released.actions} < {action.name for action in drafted.design.actions}
    assert drafted.events["reload_ps_"] == {"gate", "memory", "reload_ps", "rp_add", "wall"}
    assert "memory is called memory_" in drafted.summary
