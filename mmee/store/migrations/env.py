"""Alembic's entry point. `mmee.store.database` supplies the connection, inside its own transaction."""

from alembic import context

from mmee.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
