"""Reading the source and the load strategy of a table in a `.hdm` file."""

from datetime import datetime
from typing import Any

from vaultflow.core.formats.hop.elements import Element, codes
from vaultflow.core.formats.hop.types import HOP_TYPES, sized
from vaultflow.core.model.base import Finding, Value, error
from vaultflow.core.model.dimensional.date_generator import Calendar, DateField, usual_fields
from vaultflow.core.model.dimensional.sources import FactRows, LoadStrategy, RecordRows, SqlRows
from vaultflow.core.model.dimensional.tables import SourcedTable
from vaultflow.core.model.types import Kind

_SOURCE_TYPES = codes(
    "SQL", "RECORD_DEFINITION", "DATE_GENERATOR", "FACT_TABLE", "PIPELINE", "NONE"
)
_FIELD_KINDS = {str(number): HOP_TYPES[number][1] for number in (1, 2, 3, 4, 5, 9)}
_STRATEGIES: dict[str, Any] = {"INITIAL_RELOAD": "reload", "INCREMENTAL": "incremental"}
_STRATEGY = "load_strategy/strategy"
_RESERVED_STRATEGIES = ("INITIAL_LOAD", "INCREMENTAL_LATE_ARRIVING")
_BASELINES = codes("SENTINEL") | {"TARGET_COLUMN": "column"}
_BINDINGS = codes("VARIABLES", "BOTH") | {"JDBC_PARAMETERS": "parameters"}


def moment(element: Element, path: str) -> datetime | None:
    found = element.parsed(path, datetime.fromisoformat, "a time such as 2024-01-31 08:00:00")
    return found and found.replace(tzinfo=None)


def source_of(table: Element) -> Value | None:
    kind = table.code("sourceType", _SOURCE_TYPES, "sql")
    # Older files say so in a flag, and leave the type at SQL.
    embedded = table.text("tableType") == "JUNK_DIMENSION" and table.flag("loadFromFactTable")
    if kind == "fact_table" or (embedded and table.text("sourceType") != "NONE"):
        return FactRows(fact=table.text("sourceFactTableName", table.text("factTableName")))
    if kind == "sql":
        return SqlRows(sql=table.text("sourceSql"), connection=table.optional("sourceConnection"))
    if kind == "record_definition":
        return RecordRows(
            record=table.text("sourceRecordName"),
            namespace=table.optional("sourceRecordNamespace"),
            catalog=table.optional("sourceCatalogConnection"),
        )
    if kind == "pipeline":
        return SqlRows(sql="")  # With no source it would pass for a logical table; see `refusal`.
    return _calendar(table) if kind == "date_generator" else None


def _calendar(table: Element) -> Value:
    generator, usual = table.child("dateGenerator"), Calendar(fields=usual_fields())
    if not len(generator.node):
        return usual
    return Calendar(
        start=generator.day("startDate") or usual.start,
        end=generator.day("endDate") or usual.end,
        reference=generator.day("referenceDate"),
        day_offset=generator.integer("dayOffset") or 0,
        week_offset=generator.integer("weekOffset") or 0,
        month_offset=generator.integer("monthOffset") or 0,
        fields=tuple(
            DateField(
                name=item.text("name"),
                type=sized(item, item.code("hopType", _FIELD_KINDS, Kind.STRING)),
                mask=item.text("formatMask"),
                locale=item.text("locale", "en_US"),
            )
            for item in generator.all("fields/field")
            if item.text("name")
        ),
    )


def refusal(element: Element, table: SourcedTable) -> Finding | None:
    """Why a table cannot load, if it asks for what only Hop's files can say."""
    if table.source is None:
        return None
    if (strategy := element.expanded(_STRATEGY).upper()) in _RESERVED_STRATEGIES:
        problem = f"{table} has the load strategy {strategy}, which is only reserved"
        return error(table.at, problem, "Choose INITIAL_RELOAD or INCREMENTAL.")
    if element.expanded("sourceType").upper() == "PIPELINE" and isinstance(table.source, SqlRows):
        file = element.text("sourcePipelineFile")
        problem = f"{table} reads the Hop pipeline '{file}', which vaultflow cannot run"
        return error(table.at, problem, "Give it a SQL or record definition source.")
    return None


def strategy_of(table: Element) -> LoadStrategy:
    element, usual = table.child("load_strategy"), LoadStrategy()
    if table.expanded(_STRATEGY).upper() in _RESERVED_STRATEGIES:
        return usual

    def names(pattern: str, defaults: tuple[str, str, str]) -> Any:
        parts = zip(("mode", "from", "to"), defaults, strict=True)
        return tuple(element.text(pattern.format(part), default) for part, default in parts)

    return LoadStrategy(
        kind=element.code("strategy", _STRATEGIES, usual.kind),
        baseline=element.code("baseline_kind", _BASELINES, usual.baseline),
        baseline_column=element.optional("baseline_column"),
        sentinel=moment(element, "sentinel_timestamp") or usual.sentinel,
        binding=element.code("value_binding", _BINDINGS, usual.binding),
        variables=names("load_{}_variable", usual.variables),
        parameters=names("jdbc_{}_parameter", usual.parameters),
    )
