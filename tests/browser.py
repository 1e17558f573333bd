"""A real Chromium."""

import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    """A Playwright browser: the system's Chromium, or else Playwright's own."""
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright: install the `web` extra")
    system = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with api.sync_playwright() as playwright:
        path = system or playwright.chromium.executable_path
        if not shutil.which(path):
            pytest.skip("needs Chromium: install the system's, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()
