import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser(request):
    """Chromium, or with BROWSER_UNDER_TEST=firefox the system's Firefox, driven by WebDriver BiDi."""
    if os.environ.get("BROWSER_UNDER_TEST") != "firefox":
        yield request.getfixturevalue("browser")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        executable = shutil.which("firefox-esr") or shutil.which("firefox")
        firefox = playwright.firefox.launch(channel="moz-firefox", executable_path=executable)
        yield firefox
        firefox.close()
