from sqlalchemy import text

from support.processes import eventually
from support.registry import refused
from tokenry.contract.keys import KeyRequest
from tokenry.registry.database.schema import migrate
from tokenry.registry.keys import hash_secret


def test_a_key_is_known_by_a_secret_that_is_not_stored(registry):
    key = registry.keys.create(KeyRequest(role="writer", name="ci"), by="root")
    secret = key.key
    assert registry.keys.authenticate(secret) == (key.id, "ci", "writer", None, None, None)
    for wrong in ("", secret[:-1], hash_secret(secret), "\0\ud800"):
        assert registry.keys.authenticate(wrong) is None
    with registry.database.read() as session:
        assert secret[4:] not in str(session.execute(text("SELECT * FROM keys")).one())


def test_a_revocation_reaches_other_processes(registry, open_registry):
    key = registry.keys.create(KeyRequest(role="reader"))
    secret = key.key
    other = open_registry()
    assert other.keys.authenticate(secret).name == key.name
    registry.keys.revoke(key.id)
    assert registry.keys.authenticate(secret) is None
    eventually(lambda: other.keys.authenticate(secret) is None)
    with refused(404, "unknown_key"):
        registry.keys.revoke(key.id)


def test_revoking_the_last_key_does_not_open_the_server_again(registry, open_registry):
    assert registry.keys.is_open()
    registry.keys.create(KeyRequest(role="admin", name="only"))
    registry.keys.revoke("only")
    assert registry.keys.page(100).items == []
    assert not open_registry().keys.is_open()


def test_a_name_belongs_to_one_live_key(registry):
    registry.keys.create(KeyRequest(role="reader", name="ci"))
    with refused(409, "key_exists"):
        registry.keys.create(KeyRequest(role="admin", name="ci"))
    registry.keys.revoke("ci")
    assert registry.keys.create(KeyRequest(role="admin", name="ci")).role == "admin"


def test_a_new_admin_key_in_the_environment_replaces_the_old(open_registry):
    first, second = open_registry(admin_key="first"), open_registry(admin_key="second")
    assert not first.keys.is_open()
    migrate(first.settings)
    first.start()
    assert first.keys.authenticate("first").role == "admin"
    second.start()
    assert second.keys.authenticate("first") is None
    assert [key.role for key in second.keys.page(100).items] == ["admin"]


def test_a_revoked_admin_key_is_not_revived_by_a_restart(open_registry):
    registry = open_registry(admin_key="leaked")
    registry.start()
    registry.keys.revoke(registry.keys.authenticate("leaked").id)
    restarted = open_registry(admin_key="leaked")
    restarted.start()
    assert restarted.keys.authenticate("leaked") is None
