import shutil

import pytest

from fpgasec import render_html

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result, or a page's text. The test also fails on a console message or a request."""
    file, faults, requests = tmp_path / "report.html", [], []

    def open_page(result, **settings):
        file.write_text(result if isinstance(result, str) else render_html(result), encoding="utf-8")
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
    assert set(requests) <= {file.as_uri()}
