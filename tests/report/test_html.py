import re
import subprocess
import sys
from html import unescape

import msgspec
from msgspec.structs import replace

from fpgasec.model.actions import Kind
from fpgasec.report.diagram import stepper
from fpgasec.report.html import render_html
from fpgasec.report.solved import SCOPE
from fpgasec.resources import shipped
from fpgasec.results.report import Report
from tests.report.pages import every_kind, gateway, learned


def text_of(page, section=None):
    """Up to the next section of the top level."""
    if section:
        page = re.search(rf' id="{section}">(.*?)(?:<h2.*?</h2>)(.*?)(?:<h2|</footer>)', page, re.DOTALL)[2]
    return " ".join(unescape(re.sub("<style.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def test_the_verdicts_come_first_and_the_attacks_before_the_secrets():
    sections = re.findall(r'<(?:section class="\w+"|footer) id="(?!section)([\w-]+)"', render_html(learned()))
    assert sections == ["verdicts", "scenario-1", "scenario-2", "learning", "secrets", "scope", "provenance"]
    assert 'id="learning"' not in render_html(gateway())


def test_each_section_has_its_facts():
    report = gateway()
    page = render_html(report)
    assert re.search(r"Remote .* 82 proved cost >= 80 \+2 met", text_of(page, "verdicts"))
    assert "Secret Remote Insider Filter 23 13 Aes 82 72" in text_of(page, "secrets")
    insider = text_of(page, "scenario-2")
    assert re.search(r"cost eavesdrop = 60 \(gateway.fsml:\d+\)", insider)
    steps = [step for attack in report.scenarios[1].attacks for step in attack.actions]
    assert insider.count("default cost") == sum(step.default_priced for step in steps)
    for fact in ("Alternative 1 costs", "The flash is inside the sealed case", "assume tampered Filter"):
        assert fact in insider
    assert "https://cwe.mitre.org/data/definitions/1191.html" in page
    assert all(fact in text_of(page) for fact in SCOPE.left_out)
    for fact in (report.provenance.model_sha256, report.provenance.command, report.provenance.version):
        assert fact in text_of(page, "provenance")


def test_spread_blockers_and_a_goal_met_at_the_start():
    report = every_kind()
    text = text_of(render_html(report))
    assert f"first time: 25%. The median attacker pays {report.scenarios[0].spread.p50:g}" in text
    assert "Quiet cannot be leaked: blocked by this line: deny leak" in text
    assert "holds at the start" in text


def test_an_unproved_cost_is_shown_as_a_range():
    report = gateway()
    open_ended = replace(report.scenarios[0], status="bounded", lower_bound=70.0, requirement="undecided")
    verdicts = text_of(render_html(replace(report, scenarios=(open_ended,), interrupted=True)), "verdicts")
    assert "70 to 82 not proved cost >= 80 undecided" in verdicts
    assert "Interrupted" in verdicts


def test_control_codes_are_written_out():
    page = render_html(replace(gateway(), title="a\x1b[31m\u202eb\x00"))
    assert r"a\x1b[31m\u202eb\x00" in page


def test_charts_follow_the_theme_and_share_no_ids():
    page = render_html(learned())
    charts = re.findall(r'<svg [^>]*class="chart".*?</svg>', page, re.DOTALL)
    assert len(charts) >= 2
    assert not re.search(r": #[0-9a-f]{6}|<style", "".join(charts))
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([^")]*)', page)) <= set(ids)


def test_a_page_that_runs_out_of_room_for_diagrams_keeps_the_steps(monkeypatch):
    monkeypatch.setattr(stepper, "MOST_PARTS", 1)
    page = render_html(gateway())
    assert page.count('class="diagram"') == 1
    assert re.search(r"no room.*--scenario Insider.*Overhear", text_of(page, "scenario-2"))


def test_solve_writes_the_same_bytes_in_a_fresh_process_without_matplotlib(tmp_path):
    script = "import sys, fpgasec.cli.main as m; m.run(sys.argv[1:]); sys.exit('matplotlib' in sys.modules)"
    arguments = ["solve", shipped("models") / "gateway.fsml", "--json", "--html", "out.html"]
    finished = subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True)
    assert (finished.returncode, finished.stderr) == (0, b"")
    saved = msgspec.json.decode(finished.stdout, type=Report)
    assert (tmp_path / "out.html").read_bytes() == render_html(saved).encode()


def test_the_mitre_entries_cover_every_kind_of_action():
    assert set(SCOPE.mitre_entries) == set(Kind)
