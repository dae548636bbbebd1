"""The tests that Hop's catalog binds to a source record, or to the published record of a table."""

import re

from sqlglot import exp

from vaultflow.core.formats.hop.catalog import published_records
from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.formats.hop.quality_rules import OWN_TABLE, bound_tests
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.data_tests import Assertion, DataTest
from vaultflow.core.model.feeds import Source, TableSource
from vaultflow.core.model.tables import Model, ModelTable

_PLAIN_NAME = re.compile(r"(?!\d)(\w|\$\{[^}]+\}|%%[\w.]+%%)+", re.ASCII)


def feed_rules(project: Project, record: Element, source: Source) -> tuple[DataTest, ...]:
    def at_the_source(assertion: Assertion) -> Assertion:
        if not isinstance(source, TableSource):
            problem = "a SQL_ASSERTION runs on its record's table, and this feed is no table"
            remedy = "Disable it, and give the feed a `sql` test on {{ this }} in vaultflow.yaml."
            raise VaultflowError(problem, remedy, record.at)
        query = assertion.query
        if OWN_TABLE in query:
            names = filter(None, (source.schema_name, source.table))
            table = ".".join(_identifier(project, source.connection, name) for name in names)
            query = query.replace(OWN_TABLE, table)
        return assertion.but(query=query, connection=source.connection)

    return bound_tests(record, project.home, at_the_source)


def table_rules(project: Project, model: Model, table: ModelTable) -> tuple[DataTest, ...]:
    """An assertion runs in the table's load, since no other connection sees its new rows."""

    def in_the_load(assertion: Assertion) -> Assertion:
        return assertion.but(query=assertion.query.replace(OWN_TABLE, "{{ this }}"))

    records = published_records(project.home, project.options.project_key, model, table)
    tests = (test for record in records for test in bound_tests(record, project.home, in_the_load))
    return tuple({test.but(at=None): test for test in tests}.values())


def _identifier(project: Project, connection: str, name: str) -> str:
    """Quotes keep a name such as `order` from being a keyword, but would also fix its letter case.

    So a plain name has them only where its case is the one that the database means anyway.
    """
    dialect, defined = project.sql_dialect(connection), project.connections.find(connection)
    is_exact = defined is not None and defined.name_case == "exact"
    is_folded = dialect is not None and bool(re.fullmatch(r"[a-z0-9_]+", name))
    quoted = is_exact or is_folded or not _PLAIN_NAME.fullmatch(name)
    return exp.to_identifier(name, quoted=True).sql(dialect) if quoted else name
