import os
import shutil

import pytest
from explorer.rig import Panel


@pytest.fixture(scope="module")
def browser(request, tmp_path_factory):
    """Chromium or, with BROWSER_UNDER_TEST=firefox, the system's Firefox. Its version 153 needs Playwright 1.63."""
    if os.environ.get("BROWSER_UNDER_TEST") != "firefox":
        yield request.getfixturevalue("browser")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        executable = shutil.which("firefox-esr") or shutil.which("firefox")
        Panel.downloads = tmp_path_factory.mktemp("downloads")
        firefox = playwright.firefox.launch(
            channel="moz-firefox", executable_path=executable, downloads_path=Panel.downloads
        )
        yield firefox
        firefox.close()
