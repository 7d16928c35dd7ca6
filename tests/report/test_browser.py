"""The page in headless Chromium."""

import pytest

from fpgasec.results.attack import situations
from tests.report.pages import AWKWARD_SHOWN, card, every_kind, learned


def shown(page, part):
    return page.locator(f'#scenario-1 [data-show="{part}"]').text_content()


def named(page, kind, roles):
    groups = page.locator(f"#scenario-1 [data-{kind}]:has(> :is({roles}))")
    return set(groups.evaluate_all(f"groups => groups.map(group => group.dataset.{kind})"))


@pytest.mark.parametrize("solved", [every_kind, card])
def test_the_stepper_shows_each_state(visit, solved):
    report = solved()
    scenario, page = report.scenarios[0], visit(report)
    for state in [scenario.start, *situations(report.structure, scenario.start, scenario.actions)]:
        carried = [f"{secret} in {slot}" for secret, slot in state.carried.items()]
        assert set(shown(page, "carried").split(", ")) - {""} == set(carried)
        for part in ("loaded", "controlled", "tampered", "leaked"):
            assert set(shown(page, part).split(", ")) - {""} == set(getattr(state, part))
        assert named(page, "secret", ".stolen") == set(state.carried)
        assert named(page, "secret", ".leaked") == set(state.leaked)
        assert named(page, "chip", ".loaded, .controlled") == {*state.loaded, *state.acquired}
        assert named(page, "chip", ".controlled") == {*state.controlled, *state.acquired}
        assert named(page, "chip", ".tampered") == set(state.tampered)
        page.get_by_role("button", name="Next").first.dispatch_event("click")
    assert shown(page, "paid").split()[0] == f"{scenario.cost:g}"


def test_mouse_and_keyboard(visit):
    page, last = visit(every_kind()), len(every_kind().scenarios[0].actions)
    page.get_by_role("button", name="Next").click()
    assert page.locator("[data-route].now").count() == 1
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
    assert page.locator("#scenario-1 [data-secret] .leaked").count() == 3


def test_users_text_stays_text(visit):
    page = visit(learned())
    assert page.locator(".subtitle").text_content() == AWKWARD_SHOWN
    assert set(page.locator("q").all_text_contents()) == {AWKWARD_SHOWN}
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_dark_and_narrow(visit):
    page = visit(learned(), color_scheme="dark", viewport={"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(20, 24, 31)"
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
