import pytest
from sqlalchemy import text

from tests.support import scripts
from turnscore.core.access.accounts import add_account
from turnscore.core.endpoints.keys import target_of
from turnscore.core.endpoints.profiles import save_bot
from turnscore.core.store import endpoints, migrations, sets
from turnscore.core.store.accounts import delete_account
from turnscore.core.store.cases import add_cases
from turnscore.core.store.keys import SECRET_FILE
from turnscore.core.store.purging import latest_erasure
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError
from turnscore.core.workspace import open_store

HERE, THERE = Endpoint(url="http://127.0.0.1:1/v1", model="m"), Endpoint(url="http://127.0.0.1:2/v1", model="m")


def test_a_published_version_is_frozen(store):
    bot_id = save_bot(store, None, "Shop", HERE, "")
    assert endpoints.publish(store, bot_id) == endpoints.publish(store, bot_id)
    save_bot(store, bot_id, "Shop", THERE, "")
    assert endpoints.find_version(store, "bot", "shop").endpoint == HERE
    endpoints.publish(store, bot_id)
    assert [endpoints.find_version(store, "bot", name).endpoint for name in ("Shop", "Shop@1")] == [THERE, HERE]


def test_a_key_is_encrypted_and_bound_to_its_address(store):
    bot_id = save_bot(store, None, "Shop", HERE, " sk-plain-text\n")
    first = endpoints.publish(store, save_bot(store, bot_id, "Renamed", HERE, ""))
    moved = endpoints.publish(store, save_bot(store, bot_id, "Renamed", THERE, ""))
    assert (target_of(store, first).key, target_of(store, moved).key) == ("sk-plain-text", "")
    assert "sk-plain" not in repr(target_of(store, first))
    assert not any(b"sk-plain" in file.read_bytes() for file in store.home.iterdir() if file.is_file())
    assert (store.home / SECRET_FILE).stat().st_mode & 0o077 == 0


def test_the_same_content_is_one_set(store):
    first, again, changed = (sets.set_for(store, "faq", scripts(n)) for n in (2, 2, 3))
    assert (again, sets.get_set(store, changed).name) == (first, "faq (2)")
    imported = sets.create_set(store, "Imported")
    add_cases(store, imported, scripts(4), "imported")
    assert sets.set_for(store, "faq", scripts(4)) == imported != sets.set_for(store, "faq", scripts(4, flaky=True))


def test_a_refused_action_leaves_nothing_behind(store):
    with pytest.raises(UserError, match="already in use"), store.write():
        sets.create_set(store, "FAQ")
        sets.create_set(store, " faq ")
    assert sets.list_sets(store) == []


def test_migrations_run_once_and_a_newer_store_is_refused(store, monkeypatch):
    store.close()
    with monkeypatch.context() as later_release:
        later_release.setattr(
            migrations, "STEPS", [*migrations.STEPS, lambda it: it.execute(text("CREATE TABLE added AS SELECT 7"))]
        )
        for _ in range(2):
            migrated = open_store(store.home)
            assert migrated.scalar(text("SELECT * FROM added")) == 7
            migrated.close()
    with pytest.raises(UserError, match="newer turnscore"):
        open_store(store.home)


def test_a_removed_key_or_account_is_due_to_leave_the_file(store):
    bot_id, marks = save_bot(store, None, "Shop", HERE, "a-key"), {latest_erasure(store)}
    add_account(store, "lead", "a long enough password")
    for remove in (lambda: endpoints.set_key(store, bot_id, HERE.url, ""), lambda: delete_account(store, 1)):
        remove()
        marks.add(latest_erasure(store))
    assert len(marks) == 3
