"""A Business Vault model with its raw vaults, its source queries as feeds, and its references."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from vaultflow.core.formats.files import read_bytes
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.business_refs import References
from vaultflow.core.formats.resolve.queries import library_macros, rendered
from vaultflow.core.formats.resolve.vault import open_vault
from vaultflow.core.model.base import Finding, Location, VaultflowError
from vaultflow.core.model.business import tables as bv
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.feeds import Feed, QuerySource, Source, TableSource
from vaultflow.core.model.tables import Layer
from vaultflow.core.model.vault.tables import Hub, LinkedTable

MAX_TEST_ROWS = 1000


def open_business(project: Project, path: Path, at: Location | None = None) -> BusinessModel:
    return project.opened(path, BusinessModel, at, _resolve)


def _resolve(project: Project, model: BusinessModel) -> BusinessModel:
    named = [(model.vault, model.at)]
    named += [(r.model, r.at) for r in model.references if r.layer is Layer.DATA_VAULT]
    paths = {project.home.model_path(text, at): at for text, at in named if text}
    model = model.but(vaults=tuple(open_vault(project, path, at) for path, at in paths.items()))
    tables = tuple(_completed(project, model, table) for table in model.tables)
    queries = [table for table in model.tables if isinstance(table, bv.SourceQuery)]
    feeds = {query.name: _feed(project, model, query) for query in queries}
    model = model.but(tables=tables, feeds=feeds)
    templates = [
        table
        for table in tables
        if isinstance(table, bv.SqlTable) or (isinstance(table, bv.Bridge) and table.sql)
    ]
    if templates:
        model = model.but(macros=library_macros(project, model.settings.macro_libraries, model.at))
    references = References(project, model)
    remarks: list[Finding] = [*model.remarks, *references.check_declared()]
    remarks += [remark for vault in model.vaults for remark in vault.remarks if remark.is_error]
    renderings = {}
    for table in templates:
        try:
            renderings[table.name] = references.render(table)
        except VaultflowError as failure:
            remarks.append(failure.finding)
    return model.but(renderings=renderings, remarks=tuple(dict.fromkeys(remarks)))


def _feed(project: Project, model: BusinessModel, query: bv.SourceQuery) -> Feed:
    connection = query.connection or model.vault_connection
    source: Source
    if query.sql:
        written = QuerySource(connection=connection, sql=query.sql, sources=query.sources)
        source = rendered(project, written, str(query), query.at)
        source = source.but(sql=project.variables.expand_code(source.sql, query.at))
    else:
        source = TableSource(
            connection=connection, schema_name=query.schema_name, table=query.table_name
        )
    return Feed(name=query.name, source=source, at=query.at)


def with_options(project: Project, table: bv.BusinessTable) -> bv.BusinessTable:
    """What `vaultflow.yaml` says of a table beats what its model does."""
    options = project.options.of_table(table.name)
    if isinstance(table, bv.RebuiltTable):
        table = table.but(**options.stated("max_deleted_share"))
    if isinstance(table, bv.Scd2 | bv.IdentityMap) and options.conflicts:
        if options.conflicts == "reject":
            problem = f"tables.{table.name} says 'conflicts: reject', which {table} cannot do"
            raise VaultflowError(problem, "Write fail or keep_one.", project.options_at)
        table = table.but(conflicts=options.conflicts)
    if isinstance(table, bv.Scd2 | bv.Pit):
        table = table.but(**options.stated("deletes"))
    if isinstance(table, bv.Scd2):
        table = table.but(operation_codes=table.operation_codes | options.operation_codes)
    return table


def _completed(project: Project, model: BusinessModel, table: bv.BusinessTable) -> bv.BusinessTable:
    def is_hub(name: str) -> bool:
        """Only the raw vault can tell a linked hub from a linked satellite."""
        vault = model.vault_with(name)
        found = vault and vault.find(name)
        return isinstance(found, LinkedTable) and found.target_kind == Hub.kind

    table = with_options(project, table)
    if isinstance(table, bv.Pit):
        return table.but(
            hub=table.hub or next(filter(is_hub, table.inputs), ""),
            inputs=tuple(name for name in table.inputs if not is_hub(name)),
        )
    if not isinstance(table, bv.Scd2):
        return table
    expand = project.variables.expand_code
    return table.but(
        hub=table.hub or next(filter(is_hub, (i.name for i in table.inputs)), None),
        inputs=tuple(item for item in table.inputs if not is_hub(item.name)),
        calculations=tuple(
            c.but(expression=expand(c.expression, c.at or table.at)) for c in table.calculations
        ),
        tests=tuple(row for test in table.tests for row in _test_rows(project, test, table.at)),
    )


def _test_rows(
    project: Project, test: bv.CalculationTest | DataTest, table_at: Location
) -> Iterator[bv.CalculationTest | DataTest]:
    if isinstance(test, DataTest) or not (test.input_file and test.expected_file):
        yield test
        return
    at = test.at or table_at
    inputs, expected = (
        _test_file(project, file, at) for file in (test.input_file, test.expected_file)
    )
    if len(inputs) != len(expected) or len(inputs) > MAX_TEST_ROWS:
        problem = f"test '{test.name}' has {len(inputs)} input rows and {len(expected)} expected"
        remedy = f"Give both files the same number of rows, at most {MAX_TEST_ROWS:,}."
        raise VaultflowError(problem, remedy, at)
    for number, (given, wanted) in enumerate(zip(inputs, expected, strict=True), 1):
        yield bv.CalculationTest(
            name=f"{test.name}, row {number}", inputs=given, expected=wanted, at=at
        )


def _test_file(project: Project, file: str, at: Location) -> list[dict[str, str | None]]:
    path = project.home.path(file, at.file.parent, at)
    try:
        text = read_bytes(path, "the test file", at).decode("utf-8-sig")
        rows = list(csv.DictReader(io.StringIO(text, newline="")))
    except (UnicodeDecodeError, csv.Error) as failure:
        problem = f"the test file {path} cannot be read: {failure}"
        raise VaultflowError(problem, "Save it as CSV in UTF-8, with a header.", at) from None
    return [{name: value or None for name, value in row.items() if name} for row in rows]
