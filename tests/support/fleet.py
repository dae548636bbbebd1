"""A project that follows changes through all three layers: vans, their depots and their trips.

The feed `vans` is a log of changes in the table `van_log`, which is read by its cursor.
"""

import json

from support.warehouse import day

GROUP, VAULT_FILE = "fleet", "models/fleet.dv.yaml"
VAN_FIELDS = {"seq": "integer", "op": "string", "seen": "timestamp"}
VAN_FIELDS |= {"van": "string", "colour": "string", "depot": "string"}
CHANGES = {"timestamp": "seen", "operation": "op", "incremental": {"cursor": "seq"}}
VAULT = {
    "hub_van": {"kind": "hub", "keys": "van", "feeds": "vans"},
    "sat_van": {
        "kind": "satellite",
        "parent": "hub_van",
        "feed": "vans",
        "attributes": ["colour"],
        "status": "sts_van",
    },
}
MOVES = {
    "hub_depot": {"kind": "hub", "keys": "depot", "feeds": "vans"},
    "lnk_base": {"kind": "link", "hubs": ["hub_van", "hub_depot"], "feeds": "vans"},
    "eff_base": {"kind": "effectivity", "link": "lnk_base", "driving": "hub_van", "feed": "vans"},
}
HISTORY = {"kind": "scd2", "inputs": "sat_van", "business_keys": "stored", "incremental": True}
PIT = {"kind": "pit", "hub": "hub_van", "inputs": "sat_van", "start": "2024-01-01"}
BRIDGE = {"kind": "bridge", "tables": "lnk_base"}
DIMENSION = {
    "kind": "dimension",
    "source": "SELECT van, colour, valid_from, valid_to FROM {{ changed('van_history') }}",
    "natural_keys": "van",
    "attributes": {"colour": "version"},
    "effective_field": "valid_from",
    "end_field": "valid_to",
    "write_mode": "replace",
}
FACT = {
    "kind": "fact",
    "source": "SELECT trip, van, driven, km FROM trips",
    "grain": "One trip",
    "write_mode": "merge",
    "merge_key": "trip",
    "lookup_date_field": "driven",
    "roles": ["dim_van"],
    "degenerates": "trip",
    "measures": "km",
}


class Fleet:
    def __init__(self, warehouse, tables=VAULT, settings=None, **feed):
        self.warehouse, self._logged = warehouse, 0
        warehouse.options(groups={GROUP: "models/*.yaml"})
        self.feed(**feed)
        self.model("dv", tables, settings=settings or {})
        warehouse.execute(
            "CREATE TABLE van_log "
            "(seq BIGINT, op TEXT, seen TIMESTAMP, van TEXT, colour TEXT, depot TEXT)"
        )

    def feed(self, **keys):
        source = {"connection": "Vault", "table": "van_log"}
        self.warehouse.write(
            "feeds/vans.yaml", json.dumps({"source": source, "fields": VAN_FIELDS} | keys)
        )

    def model(self, layer, tables, **keys):
        keys |= {"vault": "fleet.dv.yaml"} if layer == "bv" else {}
        self.warehouse.write(f"models/fleet.{layer}.yaml", json.dumps({"tables": tables} | keys))

    def deliver(self, *rows):
        """In place of the rows so far. A row is: operation, day, van, colour, depot."""
        numbered = [
            (seq, op, number and day(number), *[*rest, None, None][:3])
            for seq, (op, number, *rest) in enumerate(rows, self._logged + 1)
        ]
        self._logged += len(rows)
        self.warehouse.fill("van_log", numbered)

    def load(self, *rows, on=28, **parameters):
        self.deliver(*rows)
        return self.warehouse.update(GROUP, day(on), **parameters)

    def refused(self, *rows, match, on=28):
        self.deliver(*rows)
        return self.warehouse.refused(GROUP, day(on), match=match)

    def errors(self):
        return "\n".join(str(f) for f in self.warehouse.check(GROUP) if f.is_error)

    def rows(self, query):
        """With each time as its day of the month, and None for an open start or end."""

        def short(value):
            is_time = hasattr(value, "year")
            return (value.day if value.year == 2024 else None) if is_time else value

        return [tuple(map(short, row)) for row in self.warehouse.rows(query)]

    def history(self, table="sat_van", columns="colour"):
        return self.rows(
            f"SELECT van, s.load_date, {columns} FROM {table} s JOIN hub_van USING (van_hk) "
            "ORDER BY 1, 2"
        )

    def statuses(self):
        return self.history("sts_van", "record_status")

    def pairs(self):
        return self.rows(
            "SELECT van, depot, e.load_date, is_active FROM eff_base e "
            "JOIN lnk_base USING (base_hk) "
            "JOIN hub_van USING (van_hk) JOIN hub_depot USING (depot_hk) ORDER BY 1, 3, 2"
        )

    def bridged(self):
        return self.rows(
            "SELECT van, depot FROM bases JOIN hub_van USING (van_hk) "
            "JOIN hub_depot USING (depot_hk) ORDER BY 1, 2"
        )

    def versions(self, columns="colour", table="van_history"):
        return self.rows(
            f"SELECT van, valid_from, valid_to, {columns} FROM {table} ORDER BY van, valid_from"
        )
