import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.dashboard import Dashboard

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("browser tests need Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def dashboard(browser, tmp_path):
    """Starts the server on the test's store: `dashboard()`. Close the `store` fixture first, if the test used it."""
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(Dashboard(browser, tmp_path, *flags))
