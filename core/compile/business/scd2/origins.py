"""What each column of an SCD2 table is made from."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from sqlglot import exp

from vaultflow.core.compile.business.statuses import status_need
from vaultflow.core.model.business.tables import SourceQuery
from vaultflow.core.model.business.timeline import IDENTITY_COLUMNS, IS_DELETED, Timeline
from vaultflow.core.model.graph import parsed
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import VaultTable
from vaultflow.core.sql.tables import InputColumn, Way, columns_of


def trace_timeline(
    timeline: Timeline,
    input_of: Callable[[VaultTable | SourceQuery, VaultModel | None], TableId | str],
) -> tuple[Mapping[str, list[InputColumn]], tuple[InputColumn, ...]]:
    """The origins by lower-case name, and the columns that open a version."""
    origins: dict[str, list[InputColumn]] = defaultdict(list)
    uses: list[InputColumn] = []

    def add(column: str, source: TableId | str, name: str | None, way: Way = Way.COPIED) -> None:
        origins[column.lower()] += columns_of(source, name, way=way)

    sources = [input_of(input_.table, input_.owner) for input_ in timeline.inputs]
    for input_, source in zip(timeline.inputs, sources, strict=True):
        add(timeline.hash_key, source, input_.hash_key)
        add(timeline.record_source, source, input_.record_source, Way.DERIVED)
        add(timeline.timestamp, source, input_.timestamp)
        add(timeline.valid_from, source, input_.timestamp, Way.DERIVED)
        add(timeline.valid_to, source, input_.timestamp, Way.DERIVED)
        if input_.driving_key and timeline.driving_key:
            add(timeline.driving_key.name, source, input_.driving_key.name)
        uses += columns_of(source, input_.options.operation_field)
        if (need := status_need(input_)) and input_.status:
            statuses = input_of(need.table, need.owner)
            uses += columns_of(statuses, input_.status.column)
            if timeline.table.deletes == "flag":
                add(IS_DELETED, statuses, input_.status.column, Way.DERIVED)
    for key in timeline.business_keys:
        assert timeline.parent is not None
        add(key.name, input_of(*timeline.parent), key.name)
    for own in timeline.fields:
        add(own.mapping.column, sources[own.position], own.mapping.field)
        uses += columns_of(sources[own.position], own.mapping.field, own.mapping.present_flag)
    if timeline.identity_map:
        identities = timeline.model.id_of(timeline.identity_map)
        raw, preferred, rule = IDENTITY_COLUMNS
        origins[raw] += origins[timeline.hash_key.lower()]
        add(timeline.hash_key, identities, "hk_durable")
        add(preferred, identities, "preferred_bk")
        add(rule, identities, "rule_version")
    for calculation in timeline.table.calculations:
        tree = parsed(calculation.expression)
        read = [column.name.lower() for column in tree.find_all(exp.Column)] if tree else []
        origins[calculation.name.lower()] = [
            origin._replace(way=Way.DERIVED) for name in read for origin in origins[name]
        ]
    return origins, tuple(uses)
