"""Retakes the manual's pictures: `python -m benchmarks.pictures`. It follows the tutorial in each language."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.dashboard import Dashboard, choose, click, grid_rows, settle
from tests.support import Command, Response, Server
from turnscore.core.paths import ROOT
from turnscore.core.values.i18n import Message

EXAMPLE, DOCS = ROOT / "data/example", ROOT / "docs"
WIDTH = 1440
FAULTY = {"en": "faulty", "zh-CN": "问题版"}  # the tutorial's name for its last task


@contextmanager
def example(folder):
    """Puts the example's files and logs in `folder`, and gives the address of its running bot."""
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    subprocess.run([sys.executable, "log.py"], cwd=folder, check=True, capture_output=True)
    with subprocess.Popen([sys.executable, "bot.py", "0"], cwd=folder, stdout=subprocess.PIPE, text=True) as bot:
        try:
            yield bot.stdout.readline().strip()
        finally:
            bot.kill()


def tutorial_commands(language, url):
    """Each command's arguments, and the exit code that its comment gives."""
    text = (DOCS / ("tutorial.md" if language == "en" else f"tutorial.{language}.md")).read_text("utf-8")
    text = text.replace("\\\n", "").replace("http://127.0.0.1:8600", url)
    for arguments, code in re.findall(r"^turnscore (.*?)(?:#.* (\d))?$", text, re.MULTILINE):
        yield shlex.split(arguments), int(code or 0)


def alert_every_night(page, task, address, language="en"):
    """The tutorial's last step, on the page of schedules."""

    def said(english):
        return Message(english).text(language)

    page.get_by_role("textbox", name=said("Webhook address or Apprise URL")).fill(address)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name=said("Send a test"))).to_be_visible()
    click(page, said("New schedule"))
    choose(page, said("Task to repeat"), task)
    click(page, said("Save"))
    click(page, said("Run now"))
    expect(page.get_by_text(said("A gate failed"))).to_be_visible()


def save(page, path, height, sidebar=False):
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(WIDTH / 2, 0)
    expect(page.get_by_test_id("stSkeleton").or_(page.get_by_test_id("stToast"))).to_have_count(0)
    settle(page)
    left = 0 if sidebar else page.get_by_test_id("stSidebar").bounding_box()["width"]
    shot = page.screenshot(clip={"x": left, "y": 0, "width": WIDTH - left, "height": height})
    Image.open(io.BytesIO(shot)).convert("RGB").quantize().save(path, optimize=True)


def take_tutorial(browser, folder, language):
    def picture(name, height):
        save(page, DOCS / f"pictures/{name}.{language}.png", height)

    with example(folder) as url, Server(lambda _: Response(200, {})) as webhook:
        for arguments, code in tutorial_commands(language, url):
            if arguments[0] == "topics":  # the pictures are of the steps before the fix
                break
            if arguments[0] != "rules":
                Command(folder)(*arguments, exits=code)
        with Dashboard(browser, folder) as app:
            page = app.open("logs", language)
            expect(page.locator(".scatterlayer .point").first).to_be_visible()
            picture("dip", 910)
            page = app.open("compare?tasks=2,3", language)
            picture("compare", 800)
            page = app.open("task?id=3&tab=sessions&check=grounded-numbers", language)
            grid_rows(page).first.click()
            page.get_by_test_id("stMain").locator("summary").first.click()
            picture("session", 600)
            page = app.open("review?task=3", language)
            for number in range(1, 12):  # to the first reply that scored 1
                expect(page.locator(".side h3")).to_contain_text(str(number))
                page.keyboard.press("ArrowRight")
            expect(page.locator(".side h3")).to_contain_text("12")
            page.keyboard.press("2")
            picture("review", 740)
            page = app.open("schedules", language)
            alert_every_night(page, FAULTY[language], webhook.url, language)
            picture("schedule", 480)


def take_demo(browser, folder):
    Command(folder)("demo")
    with Dashboard(browser, folder) as app:
        page = app.open()
        expect(page.locator(".scatterlayer .point").first).to_be_visible()
        save(page, DOCS / "trends.png", 1115, sidebar=True)


def main():
    os.environ["LOGNAME"] = "qa"  # the author that the pages show
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        take_demo(browser, Path(folder))
        for language in FAULTY:
            take_tutorial(browser, Path(folder, language), language)


if __name__ == "__main__":
    main()
