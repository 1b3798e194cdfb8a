from turnscore.core.access import accounts, tokens
from turnscore.core.values.authors import Person
from turnscore.pages.admin import accounts as page


def test_an_admin_sees_a_members_tokens_and_a_stale_click_changes_no_role(store, tab, monkeypatch):
    for name in ("lead", "member"):
        accounts.add_account(store, name, "a long enough password")
    tokens.make_token(store, "member", "Nightly CI")
    monkeypatch.setattr("turnscore.core.values.authors._otherwise", lambda: Person("lead", admin=True))
    monkeypatch.setattr(page, "personal", lambda: False)
    opened = tab("accounts")
    assert "API tokens of member: 1" in opened.text
    assert "“Nightly CI” loses access" in opened.click("Revoke").text
    accounts.set_role(store, "member", True)
    switch = [each for each in opened.run().app.button if each.label == "Make a member"][-1]
    accounts.set_role(store, "member", False)  # a colleague was quicker
    switch.click()
    opened.run()
    assert [account.admin for account in accounts.list_accounts(store)] == [True, False]
