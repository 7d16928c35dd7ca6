"""`fpgasec init --from`."""

import random
from math import inf
from pathlib import Path

import pytest

from fpgasec.model.load import check_file
from fpgasec.syntax.formatter import format_text
from tests.exchange.vivado.handoffs import Sketch, cheapest_cost

IPS = [
    "processing_system7",
    "microblaze",
    "blk_mem_gen",
    "ila",
    "axi_gpio",
    "axi_uartlite",
    "axi_vip",
    "xadc_wiz",
]


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def accelerator():
    sketch = (
        Sketch(family="zynq").block("ps", "processing_system7").own("aes").own("uart").container("rp", "add")
    )
    return sketch.bus("ps.M0", "aes.S").bus("ps.M1", "rp.S").bus("ps.M2", "uart.S").wire("rx", "uart.rx")


def test_the_first_result_is_about_the_users_own_ip(draft, fpgasec):
    draft(accelerator())
    assert "Next: fpgasec solve threats.fsml" in fpgasec("init", "--from", "draft.fsml").out
    design = check_file("threats.fsml").design
    goals = {scenario.name: design.target_names(scenario.goal) for scenario in design.scenarios}
    assert goals == {
        "Remote": ("aes", "rp_add"),
        "Physical": ("aes", "rp_add"),
        "HostilePartial": ("aes", "uart"),
    }
    assert {name: cheapest_cost("threats.fsml", name) for name in goals} == {
        "Remote": 20 + 15 + 4,  # Exploit the processor, and reload the fabric with a changed block.
        "Physical": 2 + 15 + 4,  # The same, with JTAG in place of the exploit.
        "HostilePartial": 20 + 15 + 3,  # From the partition into the processor, and out by the UART.
    }
    assert fpgasec("solve", "threats.fsml").status == 1


@pytest.mark.parametrize("seed", range(40))
def test_any_draft_gives_a_file_without_warnings(draft, fpgasec, seed):
    rng, sketch = random.Random(seed), Sketch()
    names = rng.sample(
        ["a", "b", "bus", "debug", "fabric", "partition", "processor", "user_ip"], rng.randint(1, 4)
    )
    for name in names:
        rng.choice([sketch.own, sketch.container, sketch.block, sketch.block])(name, rng.choice(IPS))
        if rng.random() < 0.4:
            sketch.wire(*rng.sample([f"{name}.pin", f"{name}_port"], 2))
    for index in range(rng.randint(0, 3)):
        rng.choice([sketch.bus, sketch.stream])(
            f"{rng.choice(names)}.M{index}", f"{rng.choice(names)}.S{index}"
        )
    draft(sketch)
    assert fpgasec("init", "--from", "draft.fsml").status == 0
    assert not check_file("threats.fsml").diagnostics
    text = Path("threats.fsml").read_text(encoding="utf-8")
    assert format_text(text) == text


def test_the_import_is_relative_to_the_threat_file(draft, fpgasec):
    draft(accelerator())
    Path("reviews").mkdir()
    assert fpgasec("init", "reviews/first", "--from", Path("draft.fsml").resolve()).status == 0
    assert 'import "../draft.fsml"' in Path("reviews/first.fsml").read_text(encoding="utf-8")


def test_what_is_no_draft_is_refused(draft, fpgasec):
    draft(accelerator())
    Path("old.fsml").write_text("slot S  io A in S  event evInit { A }", encoding="utf-8")
    fpgasec("init", "mine", "--from", "draft.fsml")
    for arguments, cause in [
        (["--from", "missing.fsml"], "no such file"),
        (["--from", "top.hwh"], "top.hwh"),
        (["--from", "old.fsml"], "run `fpgasec import` again"),
        (["--from", "mine.fsml"], "has scenarios"),
        (["--from", "draft.fsml", "--example", "gateway"], "not both"),
        (["draft", "--from", "draft.fsml"], "exists already"),
        (["missing/a", "--from", "draft.fsml"], "no folder"),
    ]:
        finished = fpgasec("init", *arguments)
        assert (finished.status, cause in finished.err) == (2, True), finished.err
    assert not Path("threats.fsml").exists()


def test_only_a_jtag_lock_keeps_a_debugger_out_of_a_soft_processor(fpgasec, draft, tmp_path):
    sketch = Sketch().block("cpu", "microblaze").block("probe", "mdm").block("timer", "axi_timer")
    drafted = draft(sketch.bus("probe.MBDEBUG_0", "cpu.DEBUG", "mbdebug").bus("cpu.M", "timer.S"))
    assert drafted.networks["debugger"] == {("probe", "cpu")} <= drafted.networks["direct"]
    assert fpgasec("init", tmp_path / "threats", "--from", drafted.path).status == 0
    with (threats := tmp_path / "threats.fsml").open("a", encoding="utf-8") as file:
        file.write("scenario Open extends Physical { apply HardenSoftware, RestrictBuses }\n")
        file.write("scenario Locked extends Open { apply LockJtag }\n")
    assert (cheapest_cost(threats, "Open"), cheapest_cost(threats, "Locked")) == (11, inf)


def test_a_processing_system_on_a_bench_is_open_to_jtag_until_it_boots_securely(fpgasec, draft, tmp_path):
    drafted = draft(Sketch(family="zynq").block("ps", "processing_system7").own("core").bus("ps.M", "core.S"))
    assert fpgasec("init", tmp_path / "threats", "--from", drafted.path).status == 0
    with (threats := tmp_path / "threats.fsml").open("a", encoding="utf-8") as file:
        file.write("scenario Open extends Physical { apply AuthenticateBitstreams  goal control ps }\n")
        file.write("scenario Secure extends Open { apply HardenSoftware }\n")
    assert (cheapest_cost(threats, "Open"), cheapest_cost(threats, "Secure")) == (2, 56)
