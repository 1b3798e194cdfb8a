import threading

from playwright.sync_api import expect

from tests.browser.dashboard import choose, click, fill, settle
from tests.knowledge.documents import manual, pdf, write_cases
from tests.support import group_by_reply, serve_verdict
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.values.endpoints import Endpoint

HANDBOOK = "# 员工手册\n\n一线城市的住宿费每晚上限为六百元整。\n\n出差期间的餐饮费按天数领取差旅补贴。"


def test_from_documents_through_generation_and_a_task_to_findings(dashboard, store, serve):
    gate = threading.Semaphore(1)

    def handler(request):
        if request.model == "bot":
            return "Sorry, I do not know."
        if "passage" in request.data or "styles" in request.data:
            return gate.acquire(timeout=120) and write_cases(request)
        return serve_verdict(request, 0) if "conversation" in request.data else group_by_reply(request)

    server = serve(handler)
    for role in ("bot", "judge"):
        version_for(store, role, Endpoint(url=server.url, model=role), f"Our {role}")
    store.close()

    page = dashboard().open("tasks")
    click(page, "Remove the demo")  # so that our bot is the only one
    expect(page.get_by_role("button", name="Remove the demo")).to_have_count(0)
    page.get_by_role("link", name="Knowledge bases").click()
    click(page, "New knowledge base")
    fill(page, "Name", "Manuals")
    click(page, "Save")
    files = {
        "tent *new*.txt": manual("tent", 200),
        "手册.md": HANDBOOK.encode(),
        "returns.pdf": pdf([(50, 700, "Returns are accepted within 30 days.")]),
        "broken.pdf": b"%PDF-1.7 cut",
        "slides.pptx": b"The browser refuses this.",
    }
    uploads = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    page.locator("input[type=file]").set_input_files(uploads)
    expect(page.get_by_text("Files processed: 3")).to_be_visible()
    expect(page.get_by_text("it is damaged")).to_be_visible()
    expect(page.get_by_test_id("stFileChip").filter(has_text="slides.pptx")).to_contain_text("not allowed")
    page.get_by_role("searchbox").fill("住宿费")
    expect(page.get_by_role("link", name="returns.pdf")).to_have_count(0)
    page.get_by_role("link", name="手册.md").click()
    expect(page.get_by_text("每晚上限为六百元整")).to_be_visible()
    page.get_by_role("link", name="Manuals").click()

    click(page, "Generate cases")
    page.get_by_role("spinbutton", name="Number of cases").fill("8")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Generate").click()
    expect(page.get_by_text("1 of 8 generated")).to_be_visible()
    page.get_by_role("link", name="Test sets").first.click()
    expect(page.get_by_role("heading", name="Test sets")).to_be_visible()
    expect(page.get_by_text("1 of 8 generated")).to_have_count(1)
    page.get_by_role("link", name="Manuals").click()
    expect(page.get_by_role("heading", name="Manuals")).to_be_visible()
    gate.release(100)
    expect(page.get_by_text("Done 8 of 8 generated")).to_be_visible()

    page.get_by_text("Select all 8").click()
    click(page, "Other phrasings")
    expect(page.get_by_role("row", name="tent *new*.txt")).to_contain_text("5")
    page.get_by_role("button", name="Generate").click()
    expect(page.get_by_text("Done 24 of 24 generated")).to_be_visible()
    page.get_by_role("link", name="Check the cases").first.click()
    expect(page.get_by_role("combobox", name="Status")).to_have_value("Generated")

    click(page, "New task")
    choose(page, "Judge", "Our judge v1")
    click(page, "Start now")
    expect(page.get_by_text("Done", exact=True)).to_be_visible()
    page.get_by_role("radio", name="Findings").click()
    click(page, "Group into problems")
    expect(page.get_by_role("link", name="32 sessions (100.0%)")).to_be_visible()
