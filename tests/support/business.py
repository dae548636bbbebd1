"""The tables of a `.hbv` file from plain values, and an external raw vault for them to read."""

from datetime import datetime

from support.hop import hub, satellite, table, typed
from support.warehouse import SQL_TYPES

START, END = datetime(1900, 1, 1), datetime(9999, 12, 31, 23, 59, 59)
EXTERNAL = {"integrationMode": "EXTERNAL_READ"}
_KINDS = {"hub": "HUB", "lnk": "LINK", "sat": "SATELLITE"}


def _inputs(names):
    """A name that does not start with hub, lnk or sat is a source query's."""
    raw = [{"dvTableName": n, "dvTableType": _KINDS[n[:3]]} for n in names if n[:3] in _KINDS]
    queries = [{"sourceQueryName": name} for name in names if name[:3] not in _KINDS]
    return {"derivatives": {"derivative": raw}, "source_query_refs": {"source_query_ref": queries}}


def mapping(spec, **elements):
    """'sat.field' or 'sat.field>target'."""
    source, _, target = spec.partition(">")
    name, field = source.split(".")
    return {
        "satelliteName": name,
        "sourceFieldName": field,
        "targetFieldName": target or field,
    } | elements


def calculation(spec, expression):
    """'name', or a spec for `typed` with its type."""
    column = typed(spec)
    kind = column.pop("dataType") if ":" in spec else None
    return column | {
        "targetFieldName": column["name"],
        "expression": expression,
        "hopTypeName": kind,
    }


def scd2(name, inputs, mappings=(), legs=None, calculations=None, **elements):
    configs = [{"satelliteName": leg, **options} for leg, options in (legs or {}).items()]
    return table(
        "SCD2",
        name,
        **_inputs(inputs),
        field_mappings={
            "field_mapping": [mapping(m) if isinstance(m, str) else m for m in mappings]
        },
        satellite_configs={"satellite_config": configs},
        calculations={"calculation": [calculation(*c) for c in (calculations or {}).items()]},
        **elements,
    )


def pit(name, inputs, first=None, last=None, **elements):
    start = {"rangeStart": "FIXED_DATE", "rangeStartFixed": first} if first else {}
    end = {"rangeEnd": "FIXED_DATE", "rangeEndFixed": last} if last else {}
    return table("PIT", name, **_inputs(inputs), **start, **end, **elements)


def bridge(name, inputs, **elements):
    return table("BRIDGE", name, **_inputs(inputs), **elements)


def sql_table(name, sql, materialization="VIEW", **elements):
    return table("BUSINESS_TABLE", name, sqlQuery=sql, materialization=materialization, **elements)


def source_query(name, columns, **elements):
    """The first two columns are its hash key and its timestamp."""
    columns = [typed(spec) for spec in columns]
    usual = {"hashKeyField": columns[0]["name"], "functionalTimestampField": columns[1]["name"]}
    return table("SOURCE_QUERY", name, columns={"column": columns}, **usual) | elements


class Vault:
    """`hub_c` and what is added to it, in v.hdv. The Business Vault is b.hbv."""

    def __init__(self, warehouse, on="Vault", key_type="TEXT", **config):
        self.db, self.on, self.key_type, self.tables = warehouse, on, key_type, {}
        self.config = {"targetDatabase": on, **config}
        self.add(hub("hub_c", ["id"], [], **EXTERNAL), [f"c_hk {key_type}", "id TEXT"])

    def add(self, definition, columns):
        name = definition["name"]
        self.tables[name] = definition | EXTERNAL
        self.db.model("v.hdv", *self.tables.values(), config=self.config)
        columns = ", ".join([columns[0], "load_date TIMESTAMP", *columns[1:]])
        self.db.execute(f"CREATE TABLE {name} ({columns})", on=self.on)

    def satellite(self, name, attributes, rows=(), parent="hub_c", **elements):
        """Its rows are the hash key, the load date, and the attributes."""
        columns = [f'"{a["name"]}" {SQL_TYPES[a["dataType"]]}' for a in map(typed, attributes)]
        key = "c_hk" if parent == "hub_c" else f"{parent}_hk"
        listed = [spec for spec in attributes if spec != "record_source"]
        self.add(
            satellite(name, parent, None, listed, **elements), [f"{key} {self.key_type}", *columns]
        )
        self.fill(name, rows)

    def fill(self, name, rows):
        self.db.fill(name, rows, on=self.on)

    def model(self, *tables, **config):
        self.db.model("b.hbv", *tables, config=config, dataVaultModelPath="v.hdv")

    def build(self, *tables, settings=None, **config):
        if tables:
            self.model(*tables, **config)
        return self.db.update("b.hbv", settings=settings)

    def errors(self, *tables, **config):
        self.model(*tables, **config)
        return [finding for finding in self.db.check("b.hbv") if finding.is_error]

    def versions(self, columns, name="bv"):
        """In the order of key and time, each with its interval last."""
        rows = self.db.rows(f"SELECT c_hk, {columns}, valid_from, valid_to FROM {name}")
        return sorted(rows, key=lambda row: (row[0], row[-2], str(row)))
