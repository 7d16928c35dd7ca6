"""Attacks that the hardware allows, so a draft must allow them too."""

from math import inf

import pytest

from tests.exchange.vivado.handoffs import Sketch, both_ways, save_archive

BREAK_INS = "deny tamper_bitstream  cost tamper_module = 100"


def zynq():
    return Sketch(family="zynq").block("ps", "processing_system7")


def test_the_processor_reloads_the_fabric_and_stays_in_control(draft):
    drafted = draft(zynq().own("core").container("rp", "add", "blur").bus("ps.M", "core.S"))
    assert drafted.events["reload_ps"] == {"core", "rp_add"}
    rules = "deny tamper_bitstream(via storage)  deny tamper_module(core)  cost tamper_module(ps) = 40"
    rules += "  cost tamper_bitstream(via ps) = 6  goal leak core"
    assert drafted.cost(rules) == 50
    assert drafted.cost(f"{rules}  deny reconfigure(reload_ps)") == 90


def test_a_reload_takes_control_of_the_block_that_causes_it(draft):
    drafted = draft(zynq().own("core").wire("core.tx", "tx"))
    assert drafted.cost("deny tamper_module  deny reconfigure(evInit)  goal leak core") == inf


@pytest.mark.parametrize(
    ("ip", "parameters"),
    [
        ("axi_hwicap", {}),
        ("pmcbridge", {}),
        ("tmr_sem", {}),
        ("pcie4_uscale_plus", {"mcap_enablement": "DFX_over_PCIe"}),
    ],
)
def test_a_configuration_port_reloads_one_block_and_evicts_nobody(draft, ip, parameters):
    sketch = (
        Sketch().block("port", ip, parameters).block("cpu", "microblaze").own("keys").wire("rx", "cpu.rx")
    )
    drafted = draft(sketch.bus("cpu.M0", "port.S").bus("cpu.M1", "keys.S"))
    rules = "cost tamper_module = 100  cost tamper_bitstream = 500  deny tamper_bitstream(via storage)"
    assert drafted.cost(f"{rules}  deny tamper_module(keys)  goal leak keys") == 704


@pytest.mark.parametrize(
    ("ip", "parameters", "configures"),
    [
        ("axi_quad_spi", {"C_USE_STARTUP": "1"}, True),
        ("axi_quad_spi", {"C_USE_STARTUP": "0", "QSPI_BOARD_INTERFACE": "qspi_flash"}, True),
        ("axi_quad_spi", {"C_SPI_MODE": "2"}, True),
        ("axi_emc", {"C_MEM0_TYPE": "2"}, True),
        ("axi_quad_spi", {"C_USE_STARTUP": "0", "C_SPI_MODE": "0", "QSPI_BOARD_INTERFACE": "Custom"}, False),
        ("xdma", {"mcap_enablement": "None"}, False),
    ],
)
def test_a_core_on_the_boot_flash_rewrites_it_for_the_next_start(draft, ip, parameters, configures):
    sketch = (
        Sketch().block("flash", ip, parameters).block("cpu", "microblaze").own("keys").wire("rx", "cpu.rx")
    )
    drafted = draft(sketch.bus("cpu.M0", "flash.S").bus("cpu.M1", "keys.S"))
    assert drafted.events.keys() == {"evInit"}
    cost = drafted.cost("deny tamper_bitstream(via storage)  deny tamper_module(keys)  goal leak keys")
    assert (cost < inf) == configures


@pytest.mark.parametrize(
    ("ip", "parameters", "is_io"),
    [
        ("xadc_wiz", {}, True),
        ("system_management_wiz", {}, True),
        ("microblaze_mcs", {"DEBUG_ENABLED": "1"}, True),
        ("microblaze_mcs_riscv", {"C_DEBUG_ENABLED": "2"}, True),
        ("microblaze_mcs", {"DEBUG_ENABLED": "0"}, False),
        ("microblaze", {"C_DEBUG_ENABLED": "1"}, False),
    ],
)
def test_jtag_reaches_more_than_debug_cores(draft, ip, parameters, is_io):
    drafted = draft(Sketch().block("block", ip, parameters))
    assert ("block" in drafted.io, "to reach /block" in drafted.summary) == (is_io, is_io)


@pytest.mark.parametrize(
    "ip", ["axi_vip", "axi_firewall", "axi_mmu", "axi_apb_bridge", "axi_sideband_util", "system_cache"]
)
def test_a_block_that_passes_a_bus_on_is_no_barrier(draft, ip):
    drafted = draft(zynq().block("glue", ip).own("core").bus("ps.M", "glue.S").bus("glue.M", "core.S"))
    assert drafted.cost(f"{BREAK_INS}  deny tamper_module(glue)  goal leak core") == 203


@pytest.mark.parametrize("ip", ["util_vector_logic", "ilreduced_logic", "util_ff", "xpm_cdc_gen"])
def test_a_gate_hides_neither_a_pin_nor_a_link(draft, ip):
    sketch = Sketch().block("gate", ip).wire("rx", "gate.Op1").wire("a.q", "gate.Op2").wire("gate.Res", "b.d")
    drafted = draft(sketch)
    assert drafted.io == {"gate", "b"}
    assert drafted.networks == {"wires": {("a", "gate"), ("gate", "b"), ("a", "b")}}


def test_the_control_port_of_a_firewall_carries_none_of_its_traffic(draft):
    sketch = Sketch().block("wall", "axi_firewall").bus("boss.M", "wall.S_AXI_CTL")
    links = draft(sketch.bus("a.M", "wall.S_AXI").bus("wall.M_AXI", "b.S")).links
    assert links == both_ways(("boss", "wall"), ("a", "wall"), ("wall", "b"), "ab")


def test_every_block_but_a_processor_relays_until_a_need_says_otherwise(draft):
    sketch = (
        Sketch().own("core").block("cpu", "microblaze").block("uart", "axi_uartlite").wire("uart.tx", "tx")
    )
    drafted = draft(sketch.stream("core.M", "dma.S").stream("dma.M", "uart.S"))
    assert [module.name for module in drafted.design.modules if not module.relays] == ["cpu"]
    rules = f"{BREAK_INS}  assume tampered core  goal leak core"
    assert drafted.cost(rules) == 4
    assert drafted.cost(f"{rules}  need controlled dma for transfer(dma_slot)") == 104


def test_a_master_reads_memory_without_breaking_into_it(draft):
    sketch = zynq().block("hub", "smartconnect").block("ctrl", "axi_bram_ctrl").block("ram", "blk_mem_gen")
    sketch.bus("ps.M", "hub.S0").bus("writer.M", "hub.S1", access="WRITE_ONLY").bus("hub.M0", "ctrl.S_AXI")
    sketch.bus("hub.M1", "gpio.S").bus("ctrl.A", "ram.A", "bram").bus("dma.M", "ps.S_AXI_HP0")
    drafted = draft(sketch.wire("ram.doutb", "filter.d").wire("ram.rsta_busy", "gpio.i"))
    assert drafted.reads == {("ram", "ps"), ("ram", "ctrl"), ("ram", "filter"), ("ctrl", "ps"), ("ps", "dma")}
    assert drafted.cost(f"{BREAK_INS}  goal leak ram") == 102


def test_a_master_outside_reads_memory_too(draft):
    sketch = (
        Sketch().block("ddr", "ddr4").interface("host", "SLAVE", "net").interface("ddr.S", "SLAVE", "net")
    )
    assert draft(sketch.bus("ddr.C0_DDR4", "dimm", "ddr4")).reads == {("ddr", "outside")}
    assert not draft(Sketch().block("ddr", "ddr4").bus("ddr.C0_DDR4", "dimm", "ddr4")).reads


def test_the_parts_of_a_2014_zynq_are_one_processor(draft, tmp_path):
    sketch = Sketch("top_imp", "zynq").own("core").own("tap")
    for part in ("ps7_axi_interconnect", "ps7_cortexa9", "ps7_ddr"):
        sketch.block(f"{part}_0", part, VLNV="")
    sketch.bus("ps7_cortexa9_0.DP", "ps7_ddr_0.S").bus("ps7_axi_interconnect_0.M_AXI_GP0", "core.S")
    # The file names the processor's own instance in connections, and does not describe it.
    sketch.wire("zynq.FCLK_RESET0_N", "tap.reset", "rst").wire("zynq.GPIO_O", "tap.d")
    sketch.modules.remove(sketch.blocks["zynq"])
    members = {"hwdef.xml": '<Project><File Name="top.hwh"/></Project>', "top.hwh": sketch.xml()}
    drafted = draft(save_archive(tmp_path / "top.hdf", members))
    assert drafted.io == {"ps7_cortexa9_0"}
    assert drafted.configures == {"ps7_cortexa9_0": {"core", "tap"}}
    assert drafted.links == {*both_ways(("ps7_cortexa9_0", "core")), ("ps7_cortexa9_0", "tap")}


@pytest.mark.parametrize(("family", "device"), [("zynquplus", "x"), ("", "xc7z020"), ("versal", "xcvc1902")])
def test_a_device_with_a_processing_system_is_never_drafted_without_it(draft, family, device):
    sketch = Sketch(family=family).own("core").bus("host", "gpio.S").block("timer", "axi_timer")
    sketch.root.find("SYSTEMINFO").set("DEVICE", device)
    drafted = draft(sketch)
    assert drafted.configures == {"processing_system": {"core", "gpio", "timer"}}
    assert drafted.links == both_ways(("processing_system", "core"), ("processing_system", "gpio"))
    assert "where the processing system is" in drafted.summary


@pytest.mark.parametrize("ip", ["axi_interconnect", "xlconstant", "axi_vip", "microblaze", "zynq_ultra_ps_e"])
def test_ip_in_the_library_user_is_the_users_whatever_its_name(draft, ip):
    sketch = Sketch().block("own", ip, VLNV=f"xilinx.com:user:{ip}:1.0")
    drafted = draft(sketch.stream("a.M", "own.S").stream("own.M", "b.S"))
    assert drafted.links == {("a", "own"), ("own", "b")}
    assert drafted.tags["own"] - {"inner_ip"} == {"user_ip"}


def test_parts_are_tagged_by_class(draft):
    sketch = zynq().block("ram", "blk_mem_gen").block("ila", "ila").block("leds", "axi_gpio").own("core")
    sketch.block("fifo", "axis_data_fifo").container("rp", "add").wire("leds.o", "led").wire(
        "core.q", "ila.d"
    )
    tags = draft(sketch.bus("ps.M", "leds.S").stream("core.M", "fifo.S").stream("fifo.M", "rp.S")).tags
    assert tags == {
        "ps": {"processor"},
        "ps_slot": {"processor_slots"},
        "ram": {"memory"},
        "ram_slot": {"fabric", "static_fabric", "memory_slots"},
        "ila": {"debug", "jtag_only", "board_io"},
        "ila_slot": {"fabric", "static_fabric", "debug_slots"},
        "leds": {"peripheral", "board_io", "output_only"},
        "leds_slot": {"fabric", "static_fabric", "peripheral_slots"},
        "core": {"user_ip", "inner_ip"},
        "core_slot": {"fabric", "static_fabric", "user_ip_slots"},
        "rp_add": {"partition"},
        "rp": {"fabric", "partition_slots"},
        "direct": {"bus"},
        "fifo": {"stream"},
        "wires": {"wire"},
    }


def test_a_cut_parts_two_slots_where_denying_transfers_does_not(draft):
    drafted = draft(Sketch().wire("rx", "a.d").bus("a.M", "b.S"))
    rules = "deny tamper_bitstream  goal control b"
    assert drafted.cost(f"{rules}  deny transfer(a_slot -> b_slot)") == 2
    assert drafted.cost(f"{rules}  cut a_slot <-> b_slot") == inf


def test_a_cut_and_a_need_make_a_barrier_of_a_folded_block(draft):
    drafted = draft(
        zynq().block("wall", "axi_firewall").own("core").bus("ps.M", "wall.S").bus("wall.M", "core.S")
    )
    barrier = "cut ps_slot <-> core_slot  need controlled wall for transfer(wall_slot)"
    assert drafted.cost(f"{BREAK_INS}  {barrier}  goal leak core") == 304


def test_a_cut_leaves_a_memory_readable(draft):
    drafted = draft(Sketch().block("ram", "blk_mem_gen").bus("dma.M", "ram.S").wire("rx", "dma.d"))
    rules = "deny tamper_bitstream  goal leak ram  cut dma_slot <-> ram_slot"
    assert (drafted.cost(rules), drafted.cost(f"{rules}  deny recover(ram_slot -> dma_slot)")) == (3, inf)


def test_a_host_reaches_what_lies_behind_a_pcie_bridge(draft):
    sketch = Sketch().block("pcie", "xdma").block("gpio", "axi_gpio").block("ram", "axi_bram_ctrl")
    drafted = draft(sketch.bus("pcie.mgt", "lanes", "pcie").bus("pcie.M0", "gpio.S").bus("pcie.M1", "ram.S"))
    assert drafted.io == {"pcie", "gpio", "ram"}
    assert ("ram", "outside") in drafted.reads
    assert not any("board_io" in tags for tags in drafted.tags.values())


def test_a_master_on_another_chip_reads_a_memory_over_a_serial_link(draft):
    sketch = Sketch().block("ram", "ddr4").block("bridge", "axi_chip2chip").block("link", "aurora_64b66b")
    sketch.bus("bridge.M", "ram.S").stream("bridge.TX", "link.TX").stream("link.RX", "bridge.RX")
    drafted = draft(sketch.wire("rxp", "link.rxp").wire("link.txp", "txp"))
    assert drafted.cost(f"{BREAK_INS}  goal leak ram") == 1


@pytest.mark.parametrize(("ip", "cost"), [("smartconnect", 203), ("axi_vip", 203), ("axi_cdma", 304)])
def test_a_static_container_is_no_barrier_to_a_bus_that_only_passes_through(draft, tmp_path, ip, cost):
    inside = Sketch("shell_inst_0").block("part", ip)
    inside.interface("S", "SLAVE", "in").interface("part.S", "SLAVE", "in")
    inside.interface("part.M", "MASTER", "out").interface("M", "MASTER", "out")
    sketch = zynq().own("core").container("box", "shell", dfx="false")
    drafted = draft(sketch.bus("ps.M", "box.S").bus("box.M", "core.S"), inside.save(tmp_path / "shell.hwh"))
    assert drafted.cost(f"{BREAK_INS}  goal leak core") == cost


def test_a_master_reads_the_memory_of_a_processing_system_that_no_file_shows(draft):
    sketch = Sketch(family="zynq").own("engine").own("registers")
    sketch.interface("M", "MASTER", "out").interface("engine.M", "MASTER", "out")
    sketch.interface("S", "SLAVE", "in").interface("registers.S", "SLAVE", "in")
    assert draft(sketch).reads == {("processing_system", "engine")}
