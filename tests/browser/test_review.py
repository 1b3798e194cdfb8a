from playwright.sync_api import expect

from tests.browser.dashboard import click, grid_rows, metric, settle
from tests.reviewing.support import REPLIES, answers
from tests.support import make_task, run_task
from turnscore.core.values.cases import Case, ScriptTurn


def at(page, session):
    expect(page.locator(".side h3")).to_have_text(f"Session {session}")
    skip_the_pause(page)


def skip_the_pause(page):
    """The one that a save needs. It starts with the next frame."""
    page.evaluate("""async () => {
        await new Promise(requestAnimationFrame);
        const now = performance.now.bind(performance);
        performance.now = () => now() + 500;
    }""")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def in_one_go(page, keys):
    send = 'document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}))'
    page.evaluate(f"keys => keys.forEach(key => {send})", list(keys))


def chosen(page):
    return page.locator('.side .scores [aria-pressed="true"]')


def reason(page):
    return page.get_by_role("textbox", name="Your reason")


def test_a_day_of_reviewing(store, dashboard):
    hostile = '<img src="http://127.0.0.1:1/x.png"> Apples and pears.'
    long = Case((ScriptTurn("First", "apples pears", hostile), ScriptTurn("Second", "apples pears", REPLIES[0])))
    run_task(store, make_task(store, [long, *answers([2, 0, 1, 2, 2, 2, 2])]))
    store.close()
    server = dashboard()
    page = server.open("review")
    page.get_by_role("link", name="A task").click()
    at(page, 1)
    settle(page)
    page.go_back()  # opening the review was one step
    expect(page.get_by_role("heading", name="Review", exact=True)).to_be_visible()
    page.go_forward()
    at(page, 1)
    page.get_by_test_id("stSidebar").get_by_role("link", name="Review").click()
    page.get_by_role("link", name="A task").click()
    at(page, 1)
    expect(page.get_by_text(hostile)).to_be_visible()

    # Typing triggers no key, and the draft outlives moving away and a reload.
    page.get_by_role("group", name="Your score for turn 2").get_by_role("button", name="1 Basically").click()
    press(page, "1", "/")
    page.keyboard.type("20 x u\n答非所问")
    press(page, "ArrowLeft", "Escape", "ArrowRight")
    at(page, 2)
    expect(reason(page)).to_have_value("")
    press(page, "ArrowLeft")
    at(page, 1)
    page.reload()
    at(page, 1)
    expect(reason(page)).to_have_value("20 x u\n答非所问")
    expect(chosen(page)).to_have_text("1 Basically usable")
    expect(page.locator(".desk")).to_be_focused()  # so that keys scroll a long conversation

    # A hammered key saves one session. Undo returns to it, text and all.
    page.evaluate("""async () => {
        for (let n = 0; n < 40; n++) {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
            await new Promise(done => setTimeout(done, 40));
        }
    }""")
    at(page, 2)
    expect(page.get_by_role("button", name="Not verified 7")).to_be_visible()
    press(page, "u", "Enter")
    at(page, 1)
    expect(page.get_by_text("Took back the verification of session 1: 1 Basically usable.")).to_be_visible()
    expect(page.get_by_role("button", name="Not verified 8")).to_be_visible()
    expect(reason(page)).to_have_value("20 x u\n答非所问")
    press(page, "Enter")
    at(page, 2)

    # A stray word only starts the reason.
    for word in ("unhelpful", "Refund", "refund", "xiexie", "too slow u"):
        page.keyboard.type(f"{word}\n")
        expect(reason(page)).to_have_value(f"{word}\n")
        click(page, "Discard")
    for number in ("14", "2 ", "10%", "1."):
        in_one_go(page, number)
        page.keyboard.type("days")
        expect(reason(page)).to_have_value(f"{number}days")
        expect(chosen(page)).to_have_text("2 Usable")
        click(page, "Discard")
    in_one_go(page, "10w")  # a slip, the score, and the start of its reason
    expect(reason(page)).to_have_value("w")
    expect(chosen(page)).to_have_text("0 Unusable")
    click(page, "Discard")
    expect(page.get_by_role("button", name="Not verified 7")).to_be_visible()

    # A colleague is handed another session, and a clash loses nothing.
    other = server.open("review?task=1")
    at(other, 3)
    other.goto(f"{server.url}/review?task=1&n=2")
    at(other, 2)
    expect(other.get_by_text("A colleague has this session open")).to_be_visible()
    reason(other).fill("Mine")
    in_one_go(page, ["0", "Enter", "1"])  # so that the last key comes before the save's answer
    at(page, 3)
    expect(chosen(page)).to_have_text("1 Basically usable")
    press(other, "Control+Enter")
    expect(other.get_by_text("Someone else has changed")).to_be_visible()
    expect(reason(other)).to_have_value("Mine")
    at(other, 2)
    press(other, "Control+Enter")
    at(other, 4)

    # A failure becomes a test.
    press(page, "+")
    page.keyboard.type("Plums, 2 of them")
    press(page, "Control+Enter")
    expect(page.get_by_text("Added session 3 to “Failures found in review”.")).to_be_visible()
    at(page, 3)

    # A click opens its row, although the list has changed since it was drawn.
    other.goto(f"{server.url}/task?id=1&tab=sessions&state=unverified")
    expect(grid_rows(other)).to_have_count(6)
    press(page, "x", "Enter")
    expect(page.get_by_text("Saved session 3: Excluded")).to_be_visible()
    grid_rows(other).nth(2).click()
    expect(other.get_by_role("heading", name="Session 5")).to_be_visible()
    other.close()

    # The audit shows no verdict, and starts from no score.
    click(page, "Random audit")
    click(page, "Draw a random sample")
    for left in range(5, 0, -1):
        expect(page.get_by_role("button", name=f"Random audit {left}")).to_be_visible()
        expect(chosen(page)).to_have_count(0)
        expect(page.locator(".card")).not_to_contain_text("Key content")
        skip_the_pause(page)
        press(page, "2", "Enter")
    expect(page.get_by_text("The random audit of 7 sessions is complete.")).to_be_visible()
    expect(metric(page, "Corrected high-usable rate")).to_have_text("85.7%")

    page.get_by_role("link", name="Agreement").click()
    expect(metric(page, "Agrees with people")).to_have_text("71.4%")
    settle(page)
    page.locator(".st-key-agreement-0-1 button").click()
    expect(grid_rows(page)).to_have_count(1)
    expect(grid_rows(page)).to_contain_text("Turn 2: Second")
