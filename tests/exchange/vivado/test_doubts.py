from math import inf

from fpgasec.model.drafts import Doubt, doubts_in
from fpgasec.model.load import check_file, design_from_text
from tests.exchange.vivado.handoffs import Sketch


def own_loader():
    sketch = Sketch(family="zynq").block("ps", "processing_system7").own("loader").own("net").own("region")
    return (
        sketch.wire("rx", "net.rx").bus("net.M0", "loader.S").bus("net.M1", "region.S").bus("ps.M", "net.S")
    )


def test_the_lines_for_user_ip_make_it_a_configuration_port(draft):
    drafted = draft(own_loader())
    inside, partition = drafted.doubts
    assert inside.text.startswith(
        "what is inside the user IP of loader, net and region: it is taken to have no"
    )
    assert partition.text.startswith("whether there is a partition: ps can load one")
    assert all(" ".join(line.split()) in drafted.summary for line in inside.remedies + partition.remedies)
    rules = "deny tamper_bitstream(via storage)  deny tamper_module(ps, region)  deny reconfigure(evInit)"
    assert drafted.cost(f"{rules}  goal leak region") == inf
    assert drafted.cost(f"{rules}  goal leak region", "\n".join(inside.remedies)) == 6
    assert drafted.cost("deny tamper_module  deny reconfigure(evInit)  goal control region") == inf
    marked = "\n".join(partition.remedies)
    assert drafted.cost("deny tamper_module  deny reconfigure(evInit)  goal control region", marked) == 2


def test_a_configuration_port_without_a_partition_is_a_doubt(draft):
    sketch = Sketch().block("port", "axi_hwicap").bus("cpu.M", "port.S")
    [doubt] = draft(sketch).doubts
    assert doubt.remedies[0].startswith("amend module cpu tags partition")


def test_the_lines_for_jtag_lock_it(draft):
    drafted = draft(
        Sketch().block("debug", "mdm").block("cpu", "microblaze").bus("debug.M", "cpu.D", "mbdebug")
    )
    assert drafted.cost("goal leak cpu") < inf
    assert drafted.cost("\n".join([*drafted.doubts[-1].remedies, "goal leak cpu"])) == inf


def test_a_design_that_shows_everything_has_no_doubt(draft):
    sketch = Sketch().block("flash", "axi_quad_spi", {"C_USE_STARTUP": "1"}).bus("cpu.M", "flash.S")
    drafted = draft(sketch)
    assert "Could not tell: nothing" in drafted.summary
    assert drafted.doubts == ()


def test_a_draft_has_no_warning_alone_or_under_a_review(draft):
    drafted = draft(own_loader())
    assert not check_file(drafted.path).diagnostics
    drafted.cost("goal leak region")
    checked = check_file(drafted.path.with_name("review.fsml"))
    assert not checked.diagnostics
    assert doubts_in(checked.design.sources) == drafted.doubts


def test_only_a_draft_has_doubts():
    model = "// Could not tell: why\n//   not\nslot S  io A in S  event evInit { A }"
    assert doubts_in(design_from_text(model).sources) == ()
    drafted = design_from_text(f"// Drafted by `fpgasec import` from x.hwh\n{model}")
    assert doubts_in(drafted.sources) == (Doubt("why not"),)


def test_a_report_lists_the_doubts(draft, fpgasec):
    drafted = draft(own_loader())
    drafted.cost("goal leak region")
    finished = fpgasec("solve", drafted.path.with_name("review.fsml"))
    assert "what is inside the user IP" in " ".join(finished.out.split())
