"""Where the columns of the Business Vault come from."""

from sqlglot import exp

from vaultflow.core.lineage.nodes import Node, Nodes, Origin, Way, made
from vaultflow.core.lineage.sql import Rows, feed_rows, query_rows
from vaultflow.core.lineage.vault import MOMENT
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import (
    Bridge,
    BusinessTable,
    IdentityMap,
    Pit,
    Scd2,
    SqlTable,
)
from vaultflow.core.model.business.timeline import (
    IDENTITY_COLUMNS,
    Timeline,
    TimelineInput,
    pit_legs,
    pointer_name,
)
from vaultflow.core.model.graph import parsed
from vaultflow.core.model.vault.tables import Hub


def trace_business(nodes: Nodes, node: Node, model: BusinessModel, table: BusinessTable) -> None:
    tracer = _Tracer(nodes, node, model)
    match table:
        case Scd2():
            tracer.scd2(Timeline(model, table))
        case Pit():
            tracer.pit(table)
        case Bridge():
            tracer.bridge(table)
        case IdentityMap():
            tracer.identity_map(table)
        case SqlTable():
            rows = tracer.sql(table)
            node.described = not (rows.open or node.gap)
            for name, origins in rows.columns:
                node.add(name, origins)
            node.passes_on = rows.open
    if isinstance(table, Scd2 | Pit | Bridge):
        node.add_cycle(model.settings)


class _Tracer:
    def __init__(self, nodes: Nodes, node: Node, model: BusinessModel) -> None:
        self.nodes, self.node, self.model = nodes, node, model

    def raw(self, name: str, user: BusinessTable) -> Node:
        return self.nodes[self.model.raw_place(*self.model.raw_table(name, user)).id]

    def rows(self, leg: TimelineInput, user: BusinessTable) -> Rows:
        if leg.owner:
            return Rows.of(self.raw(leg.options.name, user))
        return feed_rows(self.nodes, self.node, self.model.feeds[leg.name])

    def sql(self, table: SqlTable | Bridge) -> Rows:
        sql = self.model.renderings[table.name].sql
        return query_rows(self.nodes, self.node, sql, self.model.runs_on(table))

    def scd2(self, timeline: Timeline) -> None:
        table = timeline.table
        # Holds the columns that are not stored too, since calculations read them.
        version = Node(self.node.id, table.name, table.kind)
        for name, declared, _ in timeline.columns:
            version.add(name, declared=declared)
        legs = [self.rows(leg, table) for leg in timeline.legs]
        for leg, rows in zip(timeline.legs, legs, strict=True):
            version.add(timeline.hash_key, rows.origins(leg.hash_key))
            version.add(timeline.record_source, rows.origins(leg.record_source, Way.DERIVED))
            version.add(timeline.timestamp, rows.origins(leg.timestamp))
            for bound in (timeline.valid_from, timeline.valid_to):
                version.add(bound, rows.origins(leg.timestamp, Way.DERIVED))
            if leg.driving_key and timeline.driving_key:
                version.add(timeline.driving_key.name, rows.origins(leg.driving_key.name))
            self.node.uses += rows.origins(leg.options.operation_field)
        for key in timeline.business_keys:
            assert timeline.parent is not None
            hub = self.nodes[self.model.raw_place(*timeline.parent).id]
            version.add(key.name, [hub.origin(key.name)])
        for own in timeline.fields:
            origins = legs[own.leg].origins(own.mapping.field)
            version.add(own.mapping.column, origins)
            self.node.uses += origins + legs[own.leg].origins(own.mapping.present_flag)
        if timeline.identity_map:
            identities = self.nodes[self.model.id_of(timeline.identity_map)]
            raw, preferred, rule = IDENTITY_COLUMNS
            version.add(raw, version.columns[timeline.hash_key.lower()].origins)
            version.add(timeline.hash_key, [identities.origin("hk_durable")])
            version.add(preferred, [identities.origin("preferred_bk")])
            version.add(rule, [identities.origin("rule_version")])
        for calculation in table.calculations:
            origins = self.calculated(calculation.expression, version)
            version.add(calculation.name, origins, calculation.type)
        stored = [name for name, _, is_stored in timeline.columns if is_stored]
        for name in (*stored, *(calculation.name for calculation in table.calculations)):
            column = version.columns[name.lower()]
            self.node.add(name, column.origins, column.type)

    def calculated(self, expression: str, version: Node) -> list[Origin]:
        tree = parsed(expression)
        if tree is None:
            self.node.gap = "a calculation cannot be parsed"
            return []
        read = (version.columns.get(column.name.lower()) for column in tree.find_all(exp.Column))
        return made((origin for column in read if column for origin in column.origins), Way.DERIVED)

    def pit(self, pit: Pit) -> None:
        hash_key = self.model.raw(pit.hub, Hub, pit)[0].hash_key
        self.node.add(hash_key, [self.raw(pit.hub, pit).origin(hash_key)])
        self.node.add(pit.snapshot_column, declared=MOMENT)
        for leg in pit_legs(self.model, pit):
            rows = self.rows(leg, pit)
            self.node.add(pointer_name(leg, pit), rows.origins(leg.load_date, Way.DERIVED), MOMENT)
            self.node.uses += rows.origins(leg.hash_key)

    def bridge(self, bridge: Bridge) -> None:
        link = self.model.bridge_link(bridge)
        rows = Rows.of(self.nodes[self.model.raw_place(*link).id]) if link else Rows()
        rows = self.sql(bridge) if bridge.sql else rows
        for name in (*self.model.bridge_keys(bridge), bridge.weight_column):
            self.node.add(name, rows.origins(name))

    def identity_map(self, table: IdentityMap) -> None:
        link = Rows() if table.external else Rows.of(self.raw(table.link, table))
        dated = table.effectivity_satellite
        validity = Rows.of(self.raw(dated, table)) if dated and not table.external else link
        members = link.origins(table.master_column) + link.origins(table.duplicate_column)
        master = link.origins(table.master_column)

        def field(name: str | None) -> list[Origin]:
            return validity.origins(name) or link.origins(name)

        self.node.add("hk_raw", members)
        self.node.add("hk_durable", made(master + field(table.mdm_id_column), Way.HASHED))
        self.node.add("preferred_bk", field(table.preferred_key_column))
        self.node.add("hk_master", master)
        self.node.add("valid_from", field(table.from_column), MOMENT)
        self.node.add("valid_to", field(table.to_column), MOMENT)
        self.node.add("record_source")
        self.node.add("rule_version")
