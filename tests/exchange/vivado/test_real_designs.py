"""Real hand-offs belong to others. FPGASEC_HANDOFFS names a folder of them, each with its FACTS.txt."""

import os
import re
from pathlib import Path

import pytest

from fpgasec.model.load import check_file
from fpgasec.syntax.formatter import format_text
from tests.exchange.vivado.handoffs import both_ways

FOLDER = Path(os.environ.get("FPGASEC_HANDOFFS") or Path(__file__).parents[4] / "shared" / "vivado")
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="no real hand-offs here")


def name_of(path):
    return path.strip("/").replace("/", "_")


@pytest.fixture
def real(draft):
    def import_design(name, *options):
        facts = (FOLDER / name / "FACTS.txt").read_text()
        top = FOLDER / name / re.search(r"top file: (.*)", facts)[1]
        return draft(top, *([FOLDER / name] if top.suffix == ".hwh" else []), *options), facts

    return import_design


@pytest.mark.parametrize("name", sorted(facts.parent.name for facts in FOLDER.glob("*/FACTS.txt")))
def test_the_draft_meets_the_facts(real, name):
    drafted, facts = real(name)
    static = set(map(name_of, re.findall(r"^  (/\S+)  \w+$", facts, re.MULTILINE)))
    partitions = {name_of(path): first for path, first in re.findall(r"(/\S+)  BDTYPE.*\(BD\)=(\S+)", facts)}
    assert set(drafted.slots) == static | partitions.keys()
    assert drafted.events["evInit"] == static | {
        first.removesuffix("_inst_0") for first in partitions.values()
    }
    count = re.search(r"reconfigurable modules in all: (\d+)", facts)
    assert (
        sum(name.startswith("load_") for name in drafted.events)
        == len(drafted.design.modules) - len(static)
        == int(count[1] if count else 0)
    )

    systems = set(map(name_of, re.findall(r"/\S+", re.search(r"processing systems: .*", facts)[0])))
    assert drafted.configures == {system: set(drafted.slots) - systems for system in systems}
    with_pins = set(map(name_of, re.findall(r"(?:pins=\S+|SIGIS=undef)  <-> (\S+)", facts))) & set(
        drafted.slots
    )
    on_jtag = set(map(name_of, re.findall(r"^  (/\S+)  mdm$", facts, re.MULTILINE)))
    expected_io = {module for slot in with_pins | on_jtag | systems for module in drafted.modules[slot]}
    assert {module for module in drafted.io if "trace_cntrl" not in module} == expected_io

    assert not drafted.warnings
    assert not check_file(drafted.path).diagnostics
    assert format_text(drafted.text) == drafted.text


def test_resizer_streams_one_way_each(real):
    drafted, _ = real("resizer-ultra96")
    dma, accelerator, system = "axi_dma_0", "resize_accel_0", "zynq_ultra_ps_e_0"
    assert drafted.links == both_ways((system, dma), (system, accelerator), (dma, accelerator))
    assert drafted.networks["axis_dwidth_converter_0"] == {(dma, accelerator)}


def test_prio_partitions_meet_only_the_processor(real):
    drafted, _ = real("prio-z1")
    assert drafted.links == both_ways(*(("ps7_0", f"pr_{index}") for index in range(6)))
    assert drafted.modules["pr_3"] == ["uart_pd_pr_3", "gpio_pd_pr_3", "led_pattern_pd_pr_3"]


def test_microblaze_reaches_its_local_memory(real):
    drafted, _ = real("microblaze-cmd")
    for side in "di":
        controller = f"microblaze_0_local_memory_{side}lmb_bram_if_cntlr"
        memory = "microblaze_0_local_memory_lmb_bram"
        assert both_ways(("microblaze_0", controller), (controller, memory)) <= drafted.links


def test_composable_partitions_share_a_switch_and_a_control_bus(real):
    drafted, _ = real("composable-kv260")
    assert both_ways(("composable_pr_0", "composable_pr_2"), ("ps_e", "composable_pr_1")) <= drafted.links
    assert ("composable_pr_0", "video_pixel_pack") in drafted.links
    assert ("video_pixel_pack", "composable_pr_0") not in drafted.links
    assert len(real("composable-kv260", "--group")[0].slots) == 8


def test_trace_analysers_only_listen(real):
    drafted, _ = real("pynq-z1-base")
    for heard, analyser in [
        ("iop_pmoda_io_switch", "trace_analyzer_pmoda_trace_cntrl_32_0"),
        ("iop_arduino_io_switch_0", "trace_analyzer_arduino_trace_cntrl_64_0"),
        ("iop_arduino_iic_subsystem_iic_direct", "trace_analyzer_arduino_trace_cntrl_64_0"),
    ]:
        assert (heard, analyser) in drafted.links
        assert (analyser, heard) not in drafted.links
