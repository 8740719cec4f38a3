"""Which format a database has, and Alembic's scripts that bring it up to date."""

from sqlalchemy import Connection, inspect, text

from storage.errors import StorageError

FORMAT = "2"  # the newest migration


def format_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))


def upgrade(connection: Connection) -> None:
    from alembic import command, config, util  # slow to import, and seldom needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "storage:migrations")
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise StorageError("A newer Signoff has written this database. Upgrade to it.") from None
