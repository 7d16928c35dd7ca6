"""The page in headless Chromium. Every test also fails on a console message or a request."""

import shutil

import pytest
from msgspec.structs import replace

from fpgasec.report.html import render_html
from fpgasec.results.attack import situations
from tests.report.pages import AWKWARD_SHOWN, every_kind, learned

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    file, faults, requests = tmp_path / "report.html", [], []

    def open_page(report, **settings):
        file.write_text(render_html(report), encoding="utf-8")
        page = browser.new_page(offline=True, **settings)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []
    assert set(requests) == {file.as_uri()}


def shown(page, part):
    return page.locator(f'[data-show="{part}"]').text_content()


def modules_with(page, roles):
    groups = page.locator(f"#scenario-1 [data-module]:has({roles})")
    return set(groups.evaluate_all("groups => groups.map(group => group.dataset.module)"))


def test_the_stepper_shows_each_state(visit):
    report = every_kind()
    scenario, page = report.scenarios[0], visit(report)
    for state in [scenario.start, *situations(report.structure, scenario.start, scenario.actions)]:
        carried = [f"{secret} in {slot}" for secret, slot in state.carried.items()]
        assert set(shown(page, "carried").split(", ")) - {""} == set(carried)
        assert modules_with(page, ".stolen") == set(state.carried)
        for part in ("loaded", "controlled", "tampered", "leaked"):
            assert set(shown(page, part).split(", ")) - {""} == set(getattr(state, part))
            roles = ".loaded, .controlled" if part == "loaded" else f".{part}"
            assert modules_with(page, roles) == set(getattr(state, part))
        page.get_by_role("button", name="Next").dispatch_event("click")
    assert shown(page, "paid") == f"{scenario.cost:g}"


def test_mouse_and_keyboard(visit):
    page, last = visit(every_kind()), len(every_kind().scenarios[0].actions)
    page.get_by_role("button", name="Next").click()
    assert page.locator("[data-hop].now").count() == 1
    for key, position in (("ArrowRight", 2), ("End", last), ("ArrowRight", last), ("ArrowLeft", last - 1)):
        page.keyboard.press(key)
        assert shown(page, "position") == f"Step {position} of {last}"
    page.keyboard.press("Home")
    assert shown(page, "position") == "Start"
    page.locator(".steps tbody tr").nth(3).click()
    page.get_by_role("button", name="Back").click()
    assert page.locator("[aria-current] td:first-child").text_content() == "3"
    page.get_by_role("slider").press("ArrowRight")
    assert shown(page, "position") == f"Step 4 of {last}"


@pytest.mark.parametrize("form", ["no scripts", "print"])
def test_the_steps_are_a_plain_list_under_the_final_state(visit, form):
    page = visit(every_kind(), java_script_enabled=form == "print")
    if form == "print":
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(":is(button, input, .state):visible").count() == 0
    assert page.locator(".steps tbody tr:visible").count() == len(every_kind().scenarios[0].actions)
    assert page.locator("#scenario-1 [data-module] .leaked").count() == 3


def test_users_text_stays_text(visit):
    page = visit(learned())
    assert page.locator(".subtitle").text_content() == AWKWARD_SHOWN
    assert set(page.locator("q").all_text_contents()) == {AWKWARD_SHOWN}
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_a_diagram_that_scrolls_opens_where_the_attack_starts(visit):
    scenario = every_kind().scenarios[0]
    inside = tuple(step for step in scenario.actions if step.target == "区画")
    report = replace(every_kind(), scenarios=(replace(scenario, actions=inside),))
    page = visit(report, viewport={"width": 240, "height": 700})
    place = page.locator('[data-place="区画"]').bounding_box()
    assert page.locator("#scenario-1 figure").evaluate("figure => figure.scrollLeft") > 0
    assert 0 <= place["x"] <= 240 - place["width"]


def test_dark_and_narrow(visit):
    page = visit(learned(), color_scheme="dark", viewport={"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(20, 24, 31)"
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
