import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import choose, click, settle
from tests.support import until
from turnscore.core.paths import ROOT


@pytest.fixture
def open_form(browser):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    def open_page():
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.get_by_role("button", name="Save")).to_be_visible()
        return page

    flags = [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", "tests/browser/fields_app.py", *flags]
    with subprocess.Popen([*command, "--browser.gatherUsageStats=false"], cwd=ROOT) as server:
        try:
            until(listening)
            with browser.new_context(viewport={"width": 1200, "height": 1200}) as context:
                yield open_page
        finally:
            server.kill()


def test_a_form_saves_what_is_on_screen(open_form):
    page, other = open_form(), open_form()

    def type_in(label, text, then=None):
        page.get_by_label(label, exact=True).first.click()
        page.keyboard.press("Control+a")
        page.keyboard.type(text)
        if then:
            page.keyboard.press(then)

    def saves(*values):
        page.locator("button", has_text="Save").click()  # an open list hides the rest of the page from roles
        expect(page.get_by_test_id("stText")).to_have_text(str(list(values)))
        settle(page)

    choose(page, "Bot", "Shop")
    click(other, "Rename")
    type_in("Key", "secret", "Tab")
    saves("secret", [], "Old set", 80, [], 2)
    expect(page.get_by_role("combobox", name="Bot")).to_have_value("Store")
    type_in("Tags", "fees", "Tab")
    type_in("Set", "Old", "Tab")
    type_in("Threshold", "150")
    type_in("Tags", "ref")
    saves("secret", ["fees", "ref"], "Old", None, [], 2)

    type_in("Threshold", "70")
    page.locator("input[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"q"})
    expect(page.get_by_text("a.csv")).to_be_visible()
    settle(page)
    saves("secret", ["fees", "ref"], "Old", 70, ["a.csv"], 2)
    page.get_by_role("link", name="away").click()
    expect(page.get_by_role("heading", name="Elsewhere")).to_be_visible()
    page.get_by_role("link", name="form").click()
    expect(page.get_by_text("Uploaded earlier: a.csv")).to_be_visible()
    saves("secret", ["fees", "ref"], "Old", 70, ["a.csv"], 2)

    click(other, "Delete")
    click(page, "Save")
    expect(page.get_by_text("“Store” is no longer available.")).to_be_visible()
    expect(page.get_by_test_id("stText")).to_have_count(0)
