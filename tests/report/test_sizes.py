"""Pages of real sizes, measured on a laptop's screen, on a phone and on paper."""

import functools
import json
import re
import shutil
import subprocess
import tempfile
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fpgasec import render_html, review, solve
from fpgasec.cli.main import run
from tests.exchange.vivado.test_real_designs import FOLDER
from tests.report.pages import reviewed

MEASURE = (Path(__file__).parent / "measure.js").read_text(encoding="utf-8")
SCREENS = {"laptop": (1366, 650), "phone": (390, 700)}
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
OFFLINE = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
}


@functools.cache
def real_draft():
    if not (handoffs := FOLDER / "composable-kv260").is_dir():
        pytest.skip("no real hand-offs here")
    with tempfile.TemporaryDirectory() as folder:
        draft, threats = Path(folder) / "design.fsml", Path(folder) / "threats.fsml"
        assert run(["import", str(handoffs / "cv_dfx_3_pr.hwh"), str(handoffs), "-o", str(draft)]) == 0
        threats.write_text(
            """import "design.fsml"
            scenario Remote {
              deny tamper_bitstream(via storage)  cost tamper_module = 40  cost tamper_bitstream = 100
              goal leak composable_colorthresholding_accel  require cost >= 100
            }""",
            encoding="utf-8",
        )
        return review(threats, alternatives=0, jobs=1)


@functools.cache
def sixty_four_modules():
    return solve(
        Path(__file__).parents[2] / "benchmarks/ladder/grid16x4.fsml", scenarios="Uniform", verdict_only=True
    )


RESULTS = {"real draft": real_draft, "64 modules": sixty_four_modules, "every study": reviewed}


@functools.cache
def page_of(name):
    return render_html(RESULTS[name]())


def least_steps(name):
    return sum(len(scenario.actions) for scenario in RESULTS[name]().scenarios)


def viewport(screen):
    return dict(zip(("width", "height"), SCREENS[screen], strict=True))


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("name", RESULTS)
def test_text_is_legible_and_answers_and_steps_are_in_view(visit, name, screen):
    found = visit(page_of(name), viewport=viewport(screen)).evaluate(
        f"() => {{ {MEASURE}; return faultsOf(window); }}"
    )
    assert found["faults"] == []
    assert found["steps"] >= least_steps(name) > 0


def test_the_measure_finds_faults(visit):
    spoilt = ".stepper { max-height: none !important } td { font-size: 9px; min-width: 500px }</style>"
    page = visit(page_of("every study").replace("</style>", spoilt), viewport={"width": 390, "height": 400})
    faults = page.evaluate(
        f"() => {{ {MEASURE.replace('.slice(0, 10)', '')}; return faultsOf(window).faults.join(); }}"
    )
    assert all(fault in faults for fault in ("out of view", "9.0 px", "off screen"))


@pytest.mark.parametrize("name", ["real draft", "every study"])
def test_the_answers_fit_the_first_screen(visit, name):
    summary = visit(page_of(name), viewport=viewport("laptop")).locator("#summary").bounding_box()
    assert summary["y"] + summary["height"] <= 650


def test_a_large_design_opens_on_the_route_and_its_names_can_be_found(visit):
    page, structure = visit(page_of("real draft"), viewport=viewport("laptop")), real_draft().structure
    assert 3 <= page.locator("[data-place]:visible").count() <= 9
    page.get_by_text("Show the whole design").click()
    whole = page.locator("details[open] .diagram")
    assert whole.locator("[data-place]:visible").count() == len(structure.slots) + 1
    texts = whole.locator("text").all_text_contents()
    assert all(sum(text.partition(",")[0] == each.name for text in texts) <= 2 for each in structure.networks)
    assert whole.locator("tspan").count() > 0
    # With only the diagram left on the page, each find is a find in it.
    names = [*structure.slots, *(module.name for module in structure.modules)]
    lost = """(svg, names) => {
        document.body.replaceChildren(svg);
        return names.filter((name) => (getSelection().removeAllRanges(), !find(name, true, false, true)));
    }"""
    assert whole.evaluate(lost, [*names, "no such name"]) == ["no such name"]


@pytest.mark.skipif(not shutil.which("pdftohtml"), reason="needs Poppler")
@pytest.mark.parametrize("name", RESULTS)
def test_on_paper_text_is_legible_and_no_heading_is_stranded(visit, name, tmp_path):
    visit(page_of(name)).pdf(path=tmp_path / "report.pdf", format="A4")
    command = ["pdftohtml", "-xml", "-i", "-zoom", "3", "-stdout", tmp_path / "report.pdf"]
    sheets = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
    assert min(int(font.get("size")) for font in sheets.iter("fontspec")) >= 3 * 7
    words = {"".join(text.itertext()).strip() for text in sheets.iter("text")}
    assert "not loaded" in words, "the diagram and its key are printed"
    headings = {unescape(each).strip() for each in re.findall(r"<(?:h\d|summary)>([^<]+)", page_of(name))}
    for sheet in sheets.iter("page"):
        texts = [(int(text.get("top")), "".join(text.itertext()).strip()) for text in sheet.iter("text")]
        last_line = [text for top, text in texts if top > max(texts)[0] - 9]
        is_table_row = len(last_line) > 2
        assert is_table_row or not headings.intersection(last_line), f"sheet {sheet.get('number')}"
        if any(text.startswith("The cheapest attack to ") for _, text in texts):
            assert "outside" in {text for _, text in texts}, "a scenario's heading stays with its diagram"


@pytest.mark.skipif(not FIREFOX, reason="needs Firefox")
def test_the_same_holds_in_firefox(tmp_path):
    """Each page is in a frame of a screen's size, and Firefox exits once it has taken its screenshot."""
    names = [name for name in RESULTS if name != "real draft" or FOLDER.is_dir()]
    frames = ""
    for at, name in enumerate(names):
        (tmp_path / f"{at}.html").write_text(page_of(name), encoding="utf-8")
        frames += "".join(
            f'<iframe src="{at}.html" width="{w}" height="{h}"></iframe>' for w, h in SCREENS.values()
        )
    script = f"{MEASURE}; onload = () => dump(`found ${{JSON.stringify(Array.from(frames, faultsOf))}}\\n`);"
    (tmp_path / "all.html").write_text(f"<!doctype html><script>{script}</script>{frames}", encoding="utf-8")
    settings = {
        "browser.dom.window.dump.enabled": True,
        "security.fileuri.strict_origin_policy": False,
        **OFFLINE,
    }
    preferences = "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items())
    (tmp_path / "user.js").write_text(preferences, encoding="utf-8")
    command = [
        FIREFOX,
        "--headless",
        "--offline",
        "--no-remote",
        "--profile",
        tmp_path,
        "--screenshot",
        tmp_path / "all.png",
    ]
    done = subprocess.run(
        [*command, (tmp_path / "all.html").as_uri()], capture_output=True, timeout=300, check=True
    )
    found = json.loads(re.search(rb"^found (.*)", done.stdout, re.MULTILINE)[1])
    assert [each["faults"] for each in found] == [[]] * len(names) * len(SCREENS)
    assert all(each["steps"] > 0 for each in found)
