"""The local server's SQLite database, set up so that a request waits for its turn to write."""

from contextlib import AbstractAsyncContextManager

from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL
from sqlalchemy.ext.asyncio import AsyncSession, AsyncSessionTransaction


class _LockingFirst(AioSqliteConfiguration):
    """Begins each transaction with BEGIN IMMEDIATE, which waits for the write lock.

    Prefect begins most without it, reads, and then writes. If another has written in between,
    SQLite fails that write at once, whatever its busy timeout, and the server answers 503. There
    is always another: each of `serve`'s polls stores its time in the deployments.
    """

    def begin_transaction(  # type: ignore[override]
        self, session: AsyncSession, with_for_update: bool = False
    ) -> AbstractAsyncContextManager[AsyncSessionTransaction]:
        return super().begin_transaction(session, with_for_update=True)


def lock_before_reading() -> None:
    """Call it before the server's app is made. It leaves a PostgreSQL database as it is."""
    url = PREFECT_API_DATABASE_CONNECTION_URL.value()
    if url.startswith("sqlite"):
        set_database_config(_LockingFirst(url))
