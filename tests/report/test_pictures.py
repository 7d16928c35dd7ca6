import io
import itertools
import sys
import warnings
from xml.etree import ElementTree

import matplotlib
import pygraphviz
import pytest
from msgspec.structs import replace
from PIL import Image

from benchmarks.generate import generate
from fpgasec.exchange.dot import design_to_dot
from fpgasec.model.load import design_from_text
from fpgasec.report.diagram import floorplan
from fpgasec.report.diagram.floorplan import Views
from fpgasec.report.diagram.scene import draw_design, draw_scenario
from fpgasec.report.diagram.shapes import Box
from fpgasec.report.diagram.wiring import Wiring
from fpgasec.report.figures import chart_files
from fpgasec.report.html import svg_file
from fpgasec.report.learning_charts import run_charts, running_mean
from fpgasec.report.outline import Axis, BarChart, BarRow, ChartBar, Mark, Plot, Series
from fpgasec.report.plots import render_plots
from fpgasec.results.structure import describe_structure
from tests.report.pages import AWKWARD_SHOWN, EVERY_KIND, every_kind, gateway, learned


def structure_of(shape, slots, depth):
    return describe_structure(design_from_text(generate(shape, slots, depth)))


def plan_report(report):
    return Views(report.structure, report.scenarios).whole


def texts(svg):
    return ["".join(element.itertext()) for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("shape", ["shell", "ring", "grid", "sparse", "mesh", "bus", "hub"])
@pytest.mark.parametrize("buses", [False, True])
def test_wires_stand_for_all_links_and_no_others(shape, buses):
    structure = structure_of(shape, 12, 1)
    wiring = Wiring(structure, buses)
    for network in (*structure.networks, *structure.side_channels):
        pairs = itertools.permutations([*structure.slots, "outside"], 2)
        assert {pair for pair in pairs if wiring.route(network.name, *pair)} == set(network.links)


def test_a_mesh_needs_a_wire_for_each_slot():
    assert sum(wire.kind == "network" for wire in Wiring(structure_of("mesh", 100, 1)).wires) == 100


@pytest.mark.parametrize(
    ("shape", "slots", "depth"), [("shell", 16, 4), ("ring", 16, 4), ("grid", 16, 4), ("line", 3, 20)]
)
def test_sixty_modules_fit_the_width_of_a_sheet(shape, slots, depth, capfd):
    structure = structure_of(shape, slots, depth)
    plan = Views(structure).whole
    assert plan.width <= 875
    assert not any(a.overlaps(b) for a, b in itertools.combinations(plan.boxes.values(), 2))
    assert len({frozenset(line) for line in plan.lines.values()}) == len(plan.views.wiring.wires)
    assert {module.name for module in structure.modules} <= set(texts(svg_file(draw_design(plan))))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("slots", [5, 30, 320])
def test_each_way_of_laying_out_joins_the_right_boxes(slots):
    plan = Views(structure_of("ring", slots, 1)).whole
    assert len(plan.lines) >= slots
    for at, line in plan.lines.items():
        wire = plan.views.wiring.wires[at]
        for (x, y), end in ((line[0], wire.tail), (line[-1], wire.head)):
            box = plan.boxes[end]
            assert box.x - 12 < x < box.x + box.width + 12
            assert box.y - 12 < y < (plan.height if end in plan.rails else box.y + box.height + 12)


@pytest.mark.parametrize("shape", ["bus", "hub", "mesh", "shell"])
def test_a_bus_is_one_rail_with_its_name_once_and_no_line_passes_behind_a_box(shape):
    structure = structure_of(shape, 12, 2)
    plan = Views(structure).whole
    buses = [hub.name for hub in plan.rails.values() if hub.kind == "network"]
    assert buses
    labels = [text.partition(",")[0] for text in texts(svg_file(draw_design(plan)))]
    assert all(labels.count(name) == 1 for name in buses)
    for line in plan.lines.values():
        for (x, y), (far_x, far_y) in itertools.pairwise(line):
            assert x == far_x or y == far_y
            stretch = Box(min(x, far_x) + 1, min(y, far_y), abs(x - far_x) - 2, abs(y - far_y))
            assert not any(stretch.overlaps(plan.boxes[place]) for place in plan.cards)


def test_a_guarded_path_is_not_drawn_as_a_bus():
    design = design_from_text(
        "slot Red, A, B, Cmp, Black, P, Q, R, S, T, U tags every  module M in every  event evInit { M }"
        "network Data { Red <-> A <-> Cmp <-> Black, Red <-> B <-> Cmp }"
        "network Star { P <-> Q, P <-> R, P <-> S }"
    )
    assert [hub.name for hub in Views(describe_structure(design)).wiring.hubs] == ["Star"]


def test_long_names_wrap_and_stay_whole():
    names = [f"video_pipeline_stage_{'video_pipeline_stage_' * 2}{at}_of_the_left_hand_core" for at in (1, 2)]
    names.append("X" * 90)
    design = design_from_text(
        f"slot S  io {', '.join(names)} in S  event evInit {{ {names[0]} }}  event E each {{ S }}"
    )
    scene = draw_design(Views(describe_structure(design)).whole)
    assert set(names) <= set(texts(svg_file(scene)))
    assert scene.width < 500


def test_plots_get_names_that_the_file_system_can_hold(monkeypatch):
    monkeypatch.setattr(sys, "getfilesystemencoding", lambda: "ascii")
    assert "1-__-attack.svg" in render_plots(every_kind())


def test_a_chart_as_a_file_has_its_caption_and_every_line_in_the_legend():
    chart = run_charts(learned().scenarios[0])["curves"]
    written = texts(chart_files(chart, "it")["it.svg"])
    assert chart.caption in " ".join(written)
    assert (
        {"ε 0.1", "ε 0.1, unsmoothed", "ε 0.3", "ε 0.3, unsmoothed"}
        == {each.name for each in chart.series}
        <= set(written)
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("is_log", [False, True])
def test_a_chart_of_the_largest_and_smallest_numbers_is_drawn(is_log):
    axis, ends = Axis("Cost", is_log=is_log), [5e-324, sys.float_info.max]
    mark = Mark("Required", ends[1], is_level=True)
    plot = Plot("", "", axis, axis, [Series("Attack", ends, ends, "line")], [mark])
    bars = BarChart("", "", axis, [BarRow("", [ChartBar("Attack", -ends[1], ends[1])], [mark])])
    for chart in (plot, bars) if not is_log else (plot,):
        assert {"Attack", "Required"} <= set(texts(chart_files(chart, "it")["it.svg"]))


def test_counts_have_whole_ticks():
    chart = Plot(
        "", "", Axis("", counts=True), Axis("", counts=True), [Series("", [4.5, 5.5, 6.5], [1, 2], "bars")]
    )
    assert {text for text in texts(chart_files(chart, "it")["it.svg"]) if text} == {"0", "1", "2", "5", "6"}


def test_every_step_is_numbered_in_the_picture():
    report = every_kind()
    scenario = report.scenarios[0]
    picture = ElementTree.fromstring(svg_file(draw_scenario(plan_report(report), scenario)))
    numbers = {int(step) for group in picture.iter() for step in group.get("data-steps", "").split()}
    assert numbers == set(range(1, len(scenario.actions) + 1))


def test_with_too_many_wires_only_the_attack_is_drawn(monkeypatch):
    monkeypatch.setattr(floorplan, "MOST_WIRES", 2)
    report = every_kind()
    plan = plan_report(report)
    assert 0 < len(plan.lines) < len(plan.views.wiring.wires)
    assert any(
        "too many links" in (text or "") for text in texts(svg_file(draw_scenario(plan, report.scenarios[0])))
    )


def test_plots_are_the_same_bytes_whatever_the_users_style_and_draw_no_warning(capfd):
    report = learned()
    with warnings.catch_warnings(action="error"):
        files = render_plots(report)
    assert capfd.readouterr().err == ""
    stems = ["design", "1-攻撃-attack", "1-攻撃-curves", "1-攻撃-histogram"]
    assert files.keys() >= {f"{stem}.{form}" for stem in stems for form in ("svg", "png")}
    for stem in stems:
        assert len(Image.open(io.BytesIO(files[f"{stem}.png"])).getcolors(1 << 20)) > 20
    assert "秘密" in texts(files["design.svg"])
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9}):
        assert render_plots(report) == files


def test_a_name_from_saved_results_is_neither_a_path_nor_a_formula():
    report = learned()
    files = render_plots(replace(report, scenarios=(replace(report.scenarios[0], name="../$x^$<b>"),)))
    assert not any("/" in name for name in files)
    assert "../$x^$<b>: episode lengths" in texts(files["1-____x___b_-histogram.svg"])


def test_running_mean_weighs_stretches_by_their_episodes():
    curve = [(1, 10.0), (4, 2.0), *((episode, 2.0) for episode in range(5, 23))]
    assert running_mean(curve)[:3] == [10, 4, 2]


def test_histograms_lose_no_episode_and_each_run_has_a_chart():
    run = replace(learned().scenarios[0].runs[0], histogram=((5, 600), (6, 399), (10**12, 1)))
    charts = run_charts(replace(gateway().scenarios[0], runs=(run,) * 7))
    assert list(charts) == ["curves", "histogram", "curves-2", "histogram-2"]
    assert list(charts["histogram-2"].series[0].ys) == [600, 399, 1]
    assert "7 attempts or more" in charts["histogram-2"].caption


def test_dot_keeps_text_as_text():
    drawn = pygraphviz.AGraph(string=design_to_dot(design_from_text(EVERY_KIND))).draw(
        format="svg", prog="dot"
    )
    assert {f"設計: {AWKWARD_SHOWN}", "秘密 (secret)", "Bus", "Rail", "Port configures"} <= set(texts(drawn))
