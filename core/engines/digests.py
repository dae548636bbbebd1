"""Row digests in an engine: making them of a feed, keeping them, and fetching rows by place.

A digest is a 64-bit hash of the fields that the loads read. A place says where a row lies, for as
long as its table has the same stamp. Only an engine that watches tables has this part.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.registry import engine_of
from vaultflow.core.engines.session import Session
from vaultflow.core.sql.deltas import Typed
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import Expr, Query

S = TypeVar("S", bound=Session)

DIGESTS = "vaultflow_digests"
PLACE, PLACE_BYTES = "_vf_place_in_feed", 6


@dataclass(frozen=True)
class Scan:
    """The digests of one feed, for all the tables that share them. See `DeltaRule`."""

    feed: str
    # The feed's query with PLACE, and the one table that it reads.
    rows: Query
    table: Relation
    fields: tuple[Typed, ...]
    key: tuple[Typed, ...]
    allows_several: bool
    may_reject: Expr | None
    # The scratch table that takes its delta, and the columns of that.
    delta: str
    columns: tuple[str, ...]


class DigestBatch(NamedTuple):
    """One value after the other for each row. The digest of a row that may be rejected is even."""

    digests: bytes
    places: bytes
    # None for a Scan without a key.
    keys: bytes | None


class Digests(ABC, Generic[S]):
    def __init__(self, session: S) -> None:
        self.session, self.dialect = session, session.lender.dialect

    @staticmethod
    @abstractmethod
    def placed(feed: Query) -> Query | None:
        """A feed's query with PLACE. None unless each of its rows is one row of one table."""

    @abstractmethod
    def has_places(self, table: Relation) -> bool:
        """In a load's transaction. Until that ends, nobody can take the table away."""

    @abstractmethod
    def digest_sql(self, scan: Scan) -> str:
        """The expressions that the digests follow from."""

    @abstractmethod
    def batches(self, scan: Scan) -> Iterator[DigestBatch]:
        """Each of a bounded size."""

    @abstractmethod
    def fetch(self, scan: Scan, places: Iterable[bytes]) -> None:
        """Fill the scan's delta with the rows at these places."""

    # The kept digests. Each set has a name that follows from its content, and numbered parts.

    @abstractmethod
    def keep(self, schema: str, name: str, parts: Iterable[bytes]) -> None: ...

    @abstractmethod
    def kept(self, schema: str, name: str) -> Generator[bytes, None, None]:
        """In their order; none after a crash. An error leaves the load's transaction open."""

    @abstractmethod
    def keep_only(self, schema: str, names: Collection[str]) -> None: ...


def digests_class(dialect: Dialect) -> type[Digests[Session]]:
    found: type[Digests[Session]] = engine_of(dialect).part("Digests")
    return found


def digests_of(session: Session) -> Digests[Session]:
    return digests_class(session.lender.dialect)(session)
