"""The views over a PostgreSQL relation, as statements that drop them and make them again."""

from typing import Any

import psycopg

from vaultflow.core.engines.session import Dependents

# Level 0 is the relation itself; a view's level is its longest way down to it.
_VIEWS = """
WITH RECURSIVE above(oid, level) AS (
    SELECT %(relation)s::regclass::oid, 0
    UNION
    SELECT r.ev_class, above.level + 1
    FROM above
    JOIN pg_depend d ON d.refobjid = above.oid AND d.classid = 'pg_rewrite'::regclass
    JOIN pg_rewrite r ON r.oid = d.objid AND r.ev_class <> above.oid AND r.rulename = '_RETURN'
    WHERE above.level < 100
)
SELECT c.oid, max(level), format('%%I.%%I', n.nspname, c.relname),
       CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'TABLE' END,
       coalesce(' WITH (' || array_to_string(c.reloptions, ', ') || ')', ''),
       rtrim(pg_get_viewdef(c.oid), ';')
         || CASE WHEN c.relispopulated THEN '' ELSE ' WITH NO DATA' END
FROM above JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
GROUP BY c.oid, n.nspname, c.relname, c.relkind, c.reloptions, c.relispopulated
ORDER BY 2, 3"""

_ATTACHED = """
WITH this AS (SELECT *, %(name)s::text AS name FROM pg_class WHERE oid = %(oid)s),
columns AS (SELECT a.* FROM pg_attribute a, this WHERE attrelid = this.oid AND %(columns)s),
rights AS (
    SELECT '' AS columns, (aclexplode(relacl)).* FROM this
    UNION ALL
    SELECT format(' (%%I)', attname), (aclexplode(attacl)).* FROM columns
)
SELECT format('GRANT %%s%%s ON %%s TO %%s%%s', privilege_type, columns, name,
              CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
              CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
FROM rights, this WHERE grantee <> relowner
UNION ALL
SELECT format('COMMENT ON %%s %%s IS %%L', %(kind)s::text, name, obj_description(oid, 'pg_class'))
FROM this WHERE obj_description(oid, 'pg_class') IS NOT NULL
UNION ALL
SELECT format('COMMENT ON COLUMN %%s.%%I IS %%L', name, attname, col_description(attrelid, attnum))
FROM columns, this WHERE col_description(attrelid, attnum) IS NOT NULL
UNION ALL
SELECT pg_get_indexdef(indexrelid) FROM pg_index, this WHERE indrelid = this.oid
UNION ALL
SELECT pg_get_triggerdef(t.oid) FROM pg_trigger t, this
WHERE tgrelid = this.oid AND NOT tgisinternal
UNION ALL
SELECT pg_get_ruledef(r.oid) FROM pg_rewrite r, this
WHERE ev_class = this.oid AND rulename <> '_RETURN'
UNION ALL
SELECT format('ALTER TABLE %%s OWNER TO %%s', name, relowner::regrole) FROM this
WHERE pg_get_userbyid(relowner) <> current_user"""


def find_dependents(
    connection: psycopg.Connection[Any], relation_sql: str, *, dropped: bool
) -> Dependents:
    before: list[str] = []
    after: list[str] = []
    found = connection.execute(_VIEWS, {"relation": relation_sql}).fetchall()
    for oid, level, name, kind, options, query in found:
        if level:
            before.insert(0, f"DROP {kind} {name}")
            after.append(f"CREATE {kind} {name}{options} AS{query}")
        if level or dropped:
            # The relation's own columns may be about to change, so nothing is put back on those.
            about = {"oid": oid, "name": name, "kind": kind, "columns": level > 0}
            after += [statement for (statement,) in connection.execute(_ATTACHED, about)]
    return Dependents(before, after)
