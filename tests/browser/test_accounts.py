from playwright.sync_api import expect

from tests.browser.dashboard import click, fill, grid_rows, settle
from tests.reviewing.support import judged
from turnscore.core.store.verifications import history
from turnscore.core.workspace import open_store

PASSWORD = "a long password"


def log_in(page, name, password=PASSWORD):
    page.locator("[name=name]").fill(name)
    page.locator("[name=password]").fill(password)
    page.keyboard.press("Enter")


def visitor(server, path, locale="en-US"):
    context = server.browser.new_context(locale=locale, viewport={"width": 1440, "height": 900})
    server.contexts.append(context)
    page = context.new_page()
    page.goto(f"{server.url}/{path}")
    return page


def verify(page, session, score, why=""):
    expect(page.locator(".side h3")).to_contain_text(str(session))
    page.wait_for_timeout(500)  # a session cannot be saved the moment it appears
    page.keyboard.press(str(score))
    page.locator(".reason").fill(why)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".saved")).to_contain_text(f" {session}")


def test_two_accounts_review_one_task(store, dashboard):
    task = judged(store, [2, 0, 1, 2, 2]).task_id
    store.close()
    server = dashboard()
    left_open, lead = server.open("tasks"), server.open("accounts")
    blocked = []
    lead.on("console", lambda message: "Content Security Policy" in message.text and blocked.append(message.text))

    # The first account closes the dashboard, also for a tab that was open.
    lead.get_by_role("link", name="Create the first admin").click()
    lead.get_by_label("Password again").fill(PASSWORD)
    log_in(lead, "lead")
    expect(left_open.get_by_role("heading", name="Log in")).to_be_visible()
    left_open.close()
    click(lead, "Add an account")
    dialog = lead.get_by_role("dialog")
    dialog.get_by_label("Account name").fill("分析员")
    dialog.get_by_label("Password", exact=True).fill(PASSWORD)
    click(lead, "Save", dialog)
    fill(lead, "Token name", "Nightly")
    lead.get_by_role("button", name="Create a token").dblclick(delay=60)  # the second click must not hide the token
    settle(lead)
    expect(lead.get_by_role("button", name="Revoke")).to_have_count(1)
    bearer = {"Authorization": f"Bearer {lead.locator('code').inner_text()}"}

    # A deep link leads through the login to where it pointed, and the login survives a reload.
    member = visitor(server, f"review?task={task}", "zh-CN")
    assert member.request.get(f"{server.url}/_stcore/health", headers=bearer).status == 200
    log_in(member, "分析员", "not the password")
    expect(member.get_by_role("alert")).to_have_text("账号名或密码错误。")
    log_in(member, "分析员")
    expect(member.locator(".side h3")).to_have_text("会话 1")
    member.reload()
    verify(member, 1, 1, "Too short")
    lead.goto(f"{server.url}/review?task={task}")
    verify(lead, 3, 0)  # the member has session 2 open
    verify(member, 2, 2)
    lead.goto(f"{server.url}/task?id={task}&tab=sessions")
    expect(grid_rows(lead)).to_have_count(5)
    assert blocked == []

    # The reason that settles a conflict is the one given for the score that stands.
    lead.goto(f"{server.url}/review?task={task}&queue=second&n=1")
    verify(lead, 1, 2, "Complete")
    expect(lead.get_by_role("button", name="Undo")).to_be_disabled()
    click(lead, "Conflicts")
    expect(lead.locator(".reason")).to_have_value("")
    for score, reason in ("1", "Too short"), ("0", ""), ("2", "Complete"):
        lead.keyboard.press(score)
        expect(lead.locator(".reason")).to_have_value(reason)

    # A draft stays with its account in a browser that two people share.
    for name, reason in ("分析员", ""), ("lead", "Complete"):
        lead.get_by_role("button", name="Log out").click()
        log_in(lead, name)
        expect(lead.get_by_role("button", name="Log out")).to_be_visible()
        lead.goto(f"{server.url}/review?task={task}&queue=conflicts&n=1")
        expect(lead.locator(".reason")).to_have_value(reason)

    # A member manages neither models nor accounts.
    member.get_by_role("link", name="评分模型").click()
    expect(member.get_by_text("这些由管理员添加和修改")).to_be_visible()
    expect(member.get_by_role("textbox")).to_have_count(0)
    expect(member.get_by_role("link", name="设置")).to_have_count(0)
    member.get_by_role("link", name="账号").click()
    expect(member.get_by_role("heading", name="我的密码")).to_be_visible()
    expect(member.get_by_role("button", name="添加账号")).to_have_count(0)

    member.goto(f"{server.url}/settings")
    expect(member.get_by_test_id("stAlert")).to_have_text("只有管理员可以执行此操作。")

    # A backup's address answers admins alone.
    lead.get_by_role("link", name="Settings").click()
    with lead.expect_download() as download:
        lead.get_by_role("link", name="Download a backup").click()
    assert download.value.path().read_bytes().startswith(b"PK")
    assert member.request.get(download.value.url).status == 403

    # Removing an account ends its open page, and logging out ends one's own.
    lead.goto(f"{server.url}/accounts")
    click(lead, "Delete", lead.locator(".st-key-account-2"))
    click(lead, "Delete", lead.get_by_role("dialog"))
    expect(member.get_by_role("heading", name="登录")).to_be_visible()
    lead.get_by_role("button", name="Log out").click()
    expect(lead.get_by_role("heading", name="Log in")).to_be_visible()
    lead.go_back()
    expect(lead.get_by_role("heading", name="Log in")).to_be_visible()

    server.process.kill()
    server.process.wait()
    reopened = open_store(store.home)
    assert [history(reopened, task, number)[0].author for number in (1, 2, 3)] == ["分析员", "分析员", "lead"]
    reopened.close()
