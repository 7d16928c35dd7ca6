import pytest

from tests.exchange.vivado.handoffs import Sketch, archive_index, save_archive


def older(*names):
    sketch = Sketch()
    for name in names:
        sketch.block(name, "pd", BDTYPE="RBD", BD=f"first_{name}").interface(f"{name}.S_AXI", "SLAVE")
    return sketch


def partial(name, *ports, ip="filter"):
    sketch = Sketch(name).block("core", ip)
    for port in ports or ["S_AXI"]:
        sketch.interface(port, "SLAVE")
    return sketch


def test_a_container_is_a_slot_with_an_event_for_each_module(draft):
    sketch = Sketch().container("rp", "aes", "rsa", active="rsa").block("cpu").wire("rp.tx", "tx")
    drafted = draft(sketch)
    assert drafted.modules == {"cpu": ["cpu"], "rp": ["rp_rsa", "rp_aes"]}
    assert drafted.events == {
        "evInit": {"cpu", "rp_rsa"},
        "load_rp_aes": {"rp_aes"},
        "load_rp_rsa": {"rp_rsa"},
    }
    assert drafted.io == {"rp_aes", "rp_rsa"}
    assert "what is inside rsa and aes of /rp" in drafted.summary


def test_static_containers_and_subsystems_are_no_partitions(draft):
    drafted = draft(Sketch().container("box", "one", "two", dfx="false").block("sub", BDTYPE="SBD"))
    assert drafted.events == {"evInit": {"box", "sub"}}


@pytest.mark.parametrize("ip", ["processing_system7", "zynq_ultra_ps_e", "versal_cips", "ps_wizard"])
def test_a_processing_system_is_io_and_configures_the_fabric(draft, ip):
    drafted = draft(Sketch().block("ps", ip).block("static").container("rp", "one"))
    assert (drafted.io, drafted.configures) == ({"ps"}, {"ps": {"static", "rp"}})


@pytest.mark.parametrize("ip", ["axi_hwicap", "axi_hbicap", "dfx_controller", "prc", "my_icap_wrapper"])
def test_a_configuration_port_configures_its_own_slot_too(draft, ip):
    drafted = draft(Sketch().block("port", ip).block("cpu", "microblaze").container("rp", "one"))
    assert (drafted.io, drafted.configures) == (set(), {"port": {"port", "cpu", "rp"}})


def test_a_container_may_hide_the_processing_system(draft, tmp_path):
    sketch = (
        Sketch(family="zynquplus").container("a", "shell", dfx="false").container("b", "dsp", dfx="false")
    )
    drafted = draft(sketch)
    assert drafted.io == drafted.configures.keys() == {"a", "b"}
    drafted = draft(sketch, partial("shell_inst_0", ip="zynq_ultra_ps_e").save(tmp_path / "shell.hwh"))
    assert drafted.io == drafted.configures.keys() == {"a"}


def test_the_list_of_modules_outranks_the_file_name(draft, tmp_path):
    sketch = Sketch().container("left", "aes").container("right", "rsa", "loader")
    file = partial("loader_inst_3", ip="axi_hwicap").save(tmp_path / "left.hwh")
    drafted = draft(sketch, file)
    assert drafted.modules == {"left": ["left_aes"], "right": ["right_rsa", "right_loader"]}
    assert drafted.configures == {"right_loader": {"left", "right"}}


def test_a_design_that_two_partitions_list_is_in_both(draft, tmp_path):
    sketch = Sketch().container("left", "loader").container("right", "loader")
    drafted = draft(sketch, partial("loader_inst_1", ip="axi_hwicap").save(tmp_path / "x.hwh"))
    assert drafted.configures.keys() == {"left_loader", "right_loader"}


@pytest.mark.parametrize(
    ("name", "file", "slot", "module"),
    [
        ("rm_uart_pr_1", "x", "pr_1", "uart_pr_1"),
        ("rm_uart_pr_10", "x", "pr_10", "uart_pr_10"),
        ("rm_uart", "pr_1_uart", "pr_1", "pr_1_uart"),
        ("rm_uart", "pr_1_b_uart", "pr_1_b", "pr_1_b_uart"),
    ],
)
def test_the_partition_may_be_a_token_of_the_name_or_the_file(draft, tmp_path, name, file, slot, module):
    drafted = draft(older("pr_1", "pr_10", "pr_1_b"), partial(name).save(tmp_path / f"{file}.hwh"))
    assert drafted.modules[slot] == [f"first_{slot}", module]
    assert len(drafted.design.modules) == 4


def test_the_file_of_the_first_module_adds_no_second(draft, tmp_path):
    file = partial("rm_first_pr_0").save(tmp_path / "x.hwh")
    assert draft(older("pr_0", "pr_1"), file, file).modules["pr_0"] == ["first_pr_0"]


def test_ports_decide_when_only_one_partition_fits(draft, tmp_path):
    sketch = older("left", "right").interface("right.video", "SLAVE")
    files = (
        partial("blur", "S_AXI", "video").save(tmp_path / "x.hwh"),
        partial("add").save(tmp_path / "y.hwh"),
    )
    assert draft(sketch, *files).modules == {
        "left": ["first_left", "left_add"],
        "right": ["first_right", "right_blur"],
    }


@pytest.mark.parametrize(
    ("name", "file", "port"),
    [("blur", "x", "S_AXI"), ("blur_left", "right", "S_AXI"), ("blur", "x", "other")],
)
def test_a_doubtful_file_is_never_guessed(draft, refusal, tmp_path, name, file, port):
    sketch, path = older("left", "right"), partial(name, port).save(tmp_path / f"{file}.hwh")
    message = refusal(sketch, path)
    assert f"--partial SLOT={path}" in message
    assert "/left, /right" in message
    modules = draft(sketch, path, "--partial", f"right={path}").modules
    assert [len(modules["left"]), len(modules["right"])] == [1, 2]


def test_different_modules_of_one_name_are_told_apart_by_their_files(draft, tmp_path):
    for ip in ("add", "sub"):
        partial("top", ip=ip).save(tmp_path / "parts" / f"{ip}.hwh")
    assert draft(older("rp"), tmp_path / "parts").modules["rp"] == ["first_rp", "rp_add", "rp_sub"]


def test_a_folder_may_hold_the_top_design_and_the_insides_of_stock_ip(draft, tmp_path):
    sketch = older("rp").block("hub", "smartconnect", BDTYPE="SBD", BD="top_hub_0")
    sketch.save(tmp_path / "copy.hwh")
    partial("top_hub_0").save(tmp_path / "top_hub_0.hwh")
    partial("blur").save(tmp_path / "deeper" / "blur.hwh")
    assert draft(sketch, tmp_path).modules == {"rp": ["first_rp", "rp_blur"]}


def test_an_archive_brings_its_own_partials_and_names_what_is_left(draft, tmp_path):
    members = {
        "sysdef.xml": archive_index(
            "top.hwh", loader_inst_0="REFERENCE_BD", side="REFERENCE_BD", hub="SCOPED_BD"
        ),
        "top.hwh": Sketch().container("rp", "aes", "loader").xml(),
        "loader_inst_0.hwh": partial("loader_inst_0", ip="axi_hwicap").xml(),
    }
    drafted = draft(save_archive(tmp_path / "top.xsa", members))
    assert drafted.configures == {"rp_loader": {"rp"}}
    assert (
        drafted.warnings == "warning: side.hwh is another block design in the archive, and is not drafted\n"
    )


def test_a_container_inside_a_container_gets_a_warning(draft, tmp_path):
    inner = Sketch("shell_inst_0").container("rp", "aes").block("probe", "ila").save(tmp_path / "shell.hwh")
    drafted = draft(Sketch().container("box", "shell", dfx="false"), inner)
    assert "shell.hwh has a container of its own, /rp," in drafted.warnings
    assert "to reach /box from outside" in drafted.summary


def test_mistaken_partials_are_refused(refusal, tmp_path):
    file = partial("blur").save(tmp_path / "x.hwh")
    (tmp_path / "empty").mkdir()
    assert "has no partition" in refusal(Sketch().block("a"), file)
    assert "no such partition; choose from /rp" in refusal(older("rp"), "--partial", f"pr={file}")
    assert "could be any of /a/rp, /b/rp" in refusal(older("a/rp", "b/rp"), "--partial", f"rp={file}")
    assert "SLOT=FILE" in refusal(older("rp"), "--partial", file)
    assert "no .hwh file" in refusal(older("rp"), tmp_path / "empty")


def test_groups_merge_static_blocks_and_leave_partitions(draft):
    sketch = (
        Sketch().block("video/port", "axi_hwicap").container("video/rp", "blur").wire("pin", "video/in/rx.d")
    )
    sketch.stream("video/in/rx.M", "video/port.S").stream("video/port.M", "video/rp.S").bus(
        "cpu.M", "video/in/rx.S"
    )
    drafted = draft(sketch, "--group")
    assert drafted.modules == {"cpu": ["cpu"], "video": ["video"], "video_rp": ["video_rp_blur"]}
    assert drafted.links == {("cpu", "video"), ("video", "cpu"), ("video", "video_rp")}
    assert drafted.io == drafted.configures.keys() == {"video"}


def test_a_debug_core_is_an_io_until_a_scenario_locks_jtag(draft, fpgasec, tmp_path):
    drafted = draft(Sketch().block("debug", "mdm").bus("debug.M", "cpu.DEBUG", "mbdebug"))
    assert drafted.io == {"debug"}
    assert "to reach /debug from outside" in drafted.summary
    (review := tmp_path / "review.fsml").write_text("""import "draft.fsml"
        scenario Open { goal leak cpu  require unreachable }
        scenario Locked extends Open { deny tamper_module(debug via outside)  deny leak(debug) }""")
    assert [fpgasec("solve", review, "--scenario", name).status for name in ("Open", "Locked")] == [1, 0]


def test_a_debug_core_inside_a_module_makes_only_that_module_an_io(draft, tmp_path):
    probed = Sketch("blur_inst_0").block("probe", "system_ila").save(tmp_path / "blur.hwh")
    assert draft(Sketch().container("rp", "add", "blur"), probed).io == {"rp_blur"}


def test_any_block_can_be_made_an_io(draft):
    assert draft(Sketch().bus("own.M", "cpu.S"), "--io", "own").io == {"own"}


def archive(path, sketch):
    path.parent.mkdir(exist_ok=True)
    return save_archive(path, {"sysdef.xml": archive_index("design.hwh"), "design.hwh": sketch.xml()})


def test_the_archives_in_a_folder_are_read_if_they_are_partial(draft, tmp_path):
    sketch = Sketch().container("rp", "aes", "loader").interface("rp.S_AXI", "SLAVE")
    archive(tmp_path / "rms" / "loader.xsa", partial("loader_inst_0", ip="axi_hwicap"))
    archive(tmp_path / "rms" / "blur.XSA", partial("top"))
    archive(tmp_path / "rms" / "static.xsa", sketch)
    archive(tmp_path / "rms" / "last_year.xsa", Sketch().block("uart"))
    save_archive(tmp_path / "rms" / "verilog.xsa", {"sysdef.xml": "<Project/>"})
    drafted = draft(sketch, tmp_path / "rms")
    assert drafted.modules == {"rp": ["rp_aes", "rp_loader", "rp_top"]}
    assert drafted.configures == {"rp_loader": {"rp"}}
    assert [line.split()[1] for line in drafted.warnings.splitlines()] == ["last_year.xsa", "verilog.xsa"]
