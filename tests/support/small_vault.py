"""A hub and a satellite over one feed `t` with the fields `id` and `v`, as YAML."""

import json

MODEL = "v.dv.yaml"
TABLES = """tables:
  hub_t: {kind: hub, keys: id, feeds: t}
  sat_t: {kind: satellite, parent: hub_t, feed: t, attributes: [v]}
"""


def small_vault(warehouse, source=None, *, on="Vault", v="string", settings=""):
    """The feed reads the table `src`, unless it is given a source."""
    feed = {
        "source": source or {"connection": on, "table": "src"},
        "fields": {"id": "integer", "v": v},
    }
    warehouse.write("feeds/t.yaml", json.dumps(feed))
    warehouse.write(MODEL, f"settings: {{{settings}}}\n{TABLES}")


def values(warehouse):
    """Every version, by key and then by age."""
    query = "SELECT v FROM sat_t AS s JOIN hub_t USING (t_hk) WHERE id > 0 ORDER BY id, s.load_date"
    return [value for (value,) in warehouse.rows(query)]


def as_written(warehouse, *statements, on="Vault"):
    """Run statements in the engine's own dialect, and give the rows of the last."""
    with warehouse.cursor(on) as cursor:
        for statement in statements:
            cursor.execute(statement)
        return list(map(tuple, cursor.fetchall())) if cursor.description else None
