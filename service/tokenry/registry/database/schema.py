"""Brings a database, new or old, up to this release."""

from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from tokenry.errors import Conflict, Unavailable
from tokenry.intake import read_inline_parallel
from tokenry.pricing.starter import starter_corpus
from tokenry.registry import Registry
from tokenry.registry.database.connection import Database
from tokenry.registry.database.failures import not_migrated
from tokenry.registry.jobs.embedded_broker import BROKER_FILE
from tokenry.settings import Settings

# A wheel carries the migrations inside the package. A checkout has them at its root.
_PACKAGE = Path(__file__).resolve().parents[2]
MIGRATIONS = next(
    folder
    for folder in (_PACKAGE / "migrations", _PACKAGE.parents[1] / "migrations")
    if folder.is_dir()
)


def migrate(settings: Settings) -> None:
    """Safe to repeat, and to run in several processes at once. It leaves nothing open."""
    with closing(Registry(settings)) as registry:
        registry.database.create_file()
        upgrade(registry.database)
        registry.corpora.install_starter(read_inline_parallel(starter_corpus()))
        registry.keys.install_admin_key()
        if not settings.broker_url:
            settings.data_dir.mkdir(parents=True, exist_ok=True)
            # kombu makes its tables and queue on first use, and two processes would collide.
            with registry.database.write():
                if not registry.broker.is_reachable():
                    raise Unavailable(
                        "broker_unavailable",
                        f"The embedded broker cannot use {settings.data_dir / BROKER_FILE}. "
                        "It holds nothing that matters: delete it, and start again.",
                    )


def check_schema(settings: Settings) -> None:
    """Raises unless the database is at this release's revision. It leaves nothing open."""
    scripts = ScriptDirectory.from_config(_config())
    with closing(Database(settings)) as database:
        if database.file and not database.file.exists():
            raise not_migrated()
        with database.connect() as connection:
            revision = _known_revision(connection, scripts)
    if revision != scripts.get_current_head():
        raise not_migrated()


def upgrade(database: Database) -> None:
    config = _config()
    with database.connect() as connection:
        if database.file:
            # To alter a table SQLite copies and drops it, and the drop would cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        database.lock_for_writing(connection)
        config.attributes["connection"] = connection
        _known_revision(connection, ScriptDirectory.from_config(config))
        command.upgrade(config, "head")
        connection.commit()
    database.close()


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def _known_revision(connection: Connection, scripts: ScriptDirectory) -> str | None:
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
        raise Conflict(
            "unknown_schema",
            f"The database is at revision {revision!r}, which a later release or another program "
            "wrote. Upgrade tokenry, or use another database.",
        )
    return revision
