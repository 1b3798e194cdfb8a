"""Accounts, logins and roles in core. The gate in front of a real server is in test_gate.py."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urljoin, urlsplit

import pytest
from argon2 import PasswordHasher
from hypothesis import example, given, settings
from hypothesis import strategies as some
from sqlalchemy import event

from turnscore.core.access import accounts, logins, passwords, tokens
from turnscore.core.access.logins import ThrottledError
from turnscore.core.access.origins import own_path
from turnscore.core.access.roster import roster
from turnscore.core.background.lifecycle import Kind
from turnscore.core.endpoints.profiles import forget_key, publish_bot, remove_profile, set_default_judge, version_for
from turnscore.core.endpoints.trials import TrialChat
from turnscore.core.judging.drafts import try_judge
from turnscore.core.store.accounts import all_accounts, all_credentials
from turnscore.core.values.authors import ForbiddenError, Person, acting_as, current_person
from turnscore.core.values.endpoints import Endpoint, Target
from turnscore.core.values.i18n import UserError
from turnscore.pages.admin import server

PASSWORD = "a long password"
LEAD, MEMBER = Person("lead", True), Person("member", False)


@pytest.fixture
def team(store, monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher(time_cost=1, memory_cost=64))
    for person in (LEAD, MEMBER):
        accounts.add_account(store, person.name, PASSWORD)
    return store


def log_in(store, name="member", password=PASSWORD, address="first", mark=""):
    return logins.log_in(store, name, password, address, mark)


def guesses(store, attempts):
    """How many of these wrong passwords were checked at all."""

    def guess(attempt):
        with pytest.raises(UserError) as refusal:
            log_in(store, password="wrong", **attempt)
        return refusal.type is not ThrottledError

    with ThreadPoolExecutor(8) as pool:
        return sum(pool.map(guess, attempts))


def test_no_secret_is_stored(team):
    secrets = [PASSWORD, log_in(team), tokens.make_token(team, "member", "CI")]
    stored = repr([all_accounts(team), all_credentials(team)])
    assert "$argon2id$" in stored
    assert [secret for secret in secrets if secret in stored] == []


def test_a_login_is_no_token_and_expires(team, monkeypatch):
    login, token = log_in(team), tokens.make_token(team, "member", "CI")
    assert [roster(team).holder(kind, login) for kind in ("login", "token")] == [MEMBER, None]
    monkeypatch.setattr("turnscore.core.access.roster.LOGIN_LASTS", timedelta(0))
    assert (roster(team).holder("login", login), roster(team).holder("token", token)) == (None, MEMBER)


def test_checking_a_login_makes_no_query(team):
    login, queries = log_in(team), []
    event.listen(team._engine, "before_cursor_execute", lambda *call: queries.append(call))
    assert (roster(team).holder("login", login), queries) == (MEMBER, [])


def test_names_and_passwords_as_people_type_them(team):
    login = log_in(team, " Ｍember ", "ａ long password")
    assert roster(team).holder("login", login) == MEMBER
    for name, password in [("ＬＥＡＤ", PASSWORD), (" ", PASSWORD), ("le\u200bad", PASSWORD), ("new", "short")]:
        with pytest.raises(UserError):
            accounts.add_account(team, name, password)
    assert len(all_accounts(team)) == 2


def test_the_last_admin_stays_even_in_a_race(team):
    def leave(name):
        with suppress(UserError):
            accounts.remove_account(team, name)

    with pytest.raises(UserError, match="only admin"):
        accounts.set_role(team, "lead", admin=False)
    accounts.set_role(team, "member", admin=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(leave, ["lead", "member"]))
    assert [account.admin for account in all_accounts(team)] == [True]


def test_the_link_makes_one_admin_even_in_a_race(store):
    def use(name):
        with suppress(ForbiddenError):
            accounts.make_first_admin(store, accounts.setup_path().partition("=")[2], name, PASSWORD)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(use, "abc"))
    assert [account.admin for account in all_accounts(store)] == [True]


@pytest.mark.parametrize("end", [accounts.remove_account, lambda *who: accounts.reset_password(*who, "another one")])
def test_removal_and_reset_end_logins_and_tokens(team, end):
    login, token, other = log_in(team), tokens.make_token(team, "member", "CI"), log_in(team, "lead")
    end(team, "member")
    known = roster(team)
    assert (known.holder("login", login), known.holder("token", token)) == (None, None)
    assert known.holder("login", other) == LEAD


def test_changing_a_password_ends_the_other_logins(team):
    here, elsewhere = log_in(team), log_in(team)
    with acting_as(MEMBER):
        with pytest.raises(UserError, match="current password"):
            logins.change_password(team, "wrong", "another one", here)
        logins.change_password(team, PASSWORD, "another one", here)
    assert [roster(team).holder("login", each) for each in (here, elsewhere)] == [MEMBER, None]
    assert log_in(team, password="another one")


def test_one_address_cannot_lock_out_a_name(team):
    assert guesses(team, [{}] * 20) == logins.FOR_A_NAME_AT_AN_ADDRESS
    with pytest.raises(ThrottledError):
        log_in(team)
    assert log_in(team, address="second")
    assert log_in(team, "lead")


def test_many_addresses_gain_little_and_leave_a_known_browser_alone(team):
    assert guesses(team, [{"address": str(n), "mark": "made up"} for n in range(30)]) == logins.FOR_A_NAME
    assert log_in(team, mark=logins.mark_of(roster(team).get("member")))


def test_many_names_gain_little(team):
    assert guesses(team, [{"name": f"nobody {n}"} for n in range(70)]) == logins.FOR_AN_ADDRESS


def test_right_passwords_and_old_mistakes_do_not_count(team, monkeypatch):
    assert all(log_in(team) for _ in range(12))
    monkeypatch.setattr("turnscore.core.access.logins.WINDOW_SECONDS", 0)
    monkeypatch.setattr(logins, "_throttles", {})
    assert guesses(team, [{}] * 12) == 12


def test_a_member_manages_nothing_but_their_own_tokens(team, serve):
    endpoint = Endpoint(url=serve().url, model="bot")
    bot = version_for(team, "bot", endpoint, "Bot")
    forbidden = [
        lambda: accounts.list_accounts(team),
        lambda: accounts.add_account(team, "friend", PASSWORD),
        lambda: accounts.set_role(team, "member", admin=True),
        lambda: accounts.reset_password(team, "lead", PASSWORD),
        lambda: accounts.remove_account(team, "lead"),
        lambda: tokens.make_token(team, "lead", "CI"),
        lambda: tokens.list_tokens(team, "lead"),
        lambda: tokens.revoke_token(team, "lead", "CI"),
        lambda: version_for(team, "judge", endpoint, "Judge"),
        lambda: publish_bot(team, bot.endpoint_id, "Note"),
        lambda: remove_profile(team, bot.endpoint_id),
        lambda: forget_key(team, bot.endpoint_id, endpoint.url),
        lambda: set_default_judge(team, None),
        lambda: TrialChat(Target(endpoint)),
        lambda: try_judge(Target(endpoint)),
    ]
    with acting_as(MEMBER):
        for action in forbidden:
            with pytest.raises(ForbiddenError):
                action()
        token = tokens.make_token(team, "member", "CI")
        tokens.revoke_token(team, "member", "ci")
    assert roster(team).holder("token", token) is None


def test_background_work_acts_as_whoever_started_it(store):
    seen = []
    with acting_as(MEMBER):
        Kind("Work", "scorings", lambda *_: lambda work: seen.append(current_person())).start(store, 1).finished.wait()
    assert seen == [MEMBER]


@settings(derandomize=True, database=None)
@given(some.text("/\\\t\n :@.?ab"))
@example("//example.test")
@example("/\\example.test")
@example("/\t/example.test")
def test_next_stays_on_the_site(wanted):
    as_a_browser_reads_it = own_path(wanted).replace("\\", "/")
    assert urlsplit(urljoin("http://here/", as_a_browser_reads_it)).netloc == "here"


def test_once_logins_are_required_no_thread_is_an_admin_by_default(team, monkeypatch):
    monkeypatch.setattr(server, "shared_store", lambda: team)
    monkeypatch.setattr(server, "own_login", lambda: "an ended login")
    monkeypatch.setattr("turnscore.core.values.authors._otherwise", server.person_of_thread)
    assert not current_person().admin
    monkeypatch.setattr(server, "get_script_run_ctx", lambda **_: "a page's context")
    with pytest.raises(ForbiddenError, match="login has ended"):
        current_person()


def test_a_reset_lifts_a_lockout(team):
    assert guesses(team, [{}] * 6) == 5
    accounts.reset_password(team, "member", "another long password")
    assert log_in(team, password="another long password")
