"""The views over a PostgreSQL relation, and all that is attached to them and to it, as statements
that drop them and make them again. Nobody may then read more than before."""

from collections.abc import Collection
from typing import Any

import psycopg

from vaultflow.core.engines.session import Dependents, Remade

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
       rtrim(pg_get_viewdef(c.oid), ';'), c.relispopulated
FROM above JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
GROUP BY c.oid, n.nspname, c.relname, c.relkind, c.reloptions, c.relispopulated
ORDER BY 2, 3"""

_THIS = """
WITH this AS (SELECT *, %(name)s::text AS name FROM pg_class WHERE oid = %(oid)s),
columns AS (
    SELECT a.* FROM pg_attribute a, this
    WHERE attrelid = this.oid AND NOT attisdropped
      AND coalesce(attname = ANY(%(columns)s::text[]), true)
)"""

_ATTACHED = f"""{_THIS}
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

_ROLE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"

# A new relation starts with the default grants, some of which the old one may have lost.
_RIGHTS = f"""{_THIS},
defaults AS (
    SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl, this
    WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace)
),
cleared AS (
    SELECT grantee FROM defaults
    UNION SELECT relowner FROM this WHERE relacl IS NOT NULL OR EXISTS (SELECT FROM defaults)
),
rights AS (
    SELECT '' AS columns, (aclexplode(coalesce(relacl, acldefault('r', relowner)))).* FROM this
    WHERE EXISTS (SELECT FROM cleared)
    UNION ALL
    SELECT format(' (%%I)', attname), (aclexplode(attacl)).* FROM columns
)
SELECT statement FROM (
    SELECT 1, format('REVOKE ALL ON %%s FROM %%s', name, {_ROLE}) FROM cleared, this
    UNION ALL
    SELECT 2, format('GRANT %%s ON %%s TO %%s%%s', string_agg(privilege_type || columns, ', '),
                     name, {_ROLE}, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM rights, this GROUP BY name, grantee, is_grantable
) AS s(turn, statement) ORDER BY turn, statement"""

_RESTRICTIONS = f"""{_THIS}
SELECT format('ALTER TABLE %%s ENABLE ROW LEVEL SECURITY', name) FROM this WHERE relrowsecurity
UNION ALL
SELECT format('ALTER TABLE %%s FORCE ROW LEVEL SECURITY', name) FROM this WHERE relforcerowsecurity
UNION ALL
SELECT format('CREATE POLICY %%I ON %%s AS %%s FOR %%s TO %%s%%s%%s', polname, name,
              CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
              CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                          WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
              (SELECT string_agg({_ROLE}, ', ') FROM unnest(polroles) AS grantee),
              ' USING (' || pg_get_expr(polqual, polrelid) || ')',
              ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
FROM pg_policy, this WHERE polrelid = this.oid
UNION ALL
SELECT format('SECURITY LABEL FOR %%I ON %%s IS %%L', provider,
              CASE objsubid WHEN 0 THEN %(kind)s::text || ' ' || name
                            ELSE format('COLUMN %%s.%%I', name, attname) END, label)
FROM this JOIN pg_seclabel ON objoid = this.oid AND classoid = 'pg_class'::regclass
LEFT JOIN columns ON attnum = objsubid WHERE objsubid = 0 OR attname IS NOT NULL"""


def find_dependents(
    connection: psycopg.Connection[Any], relation_sql: str, remade: Remade | None
) -> Dependents:
    before: list[str] = []
    after: list[str] = []

    def attached(oid: int, name: str, kind: str, columns: Collection[str] | None) -> list[str]:
        about = {"oid": oid, "name": name, "kind": kind, "columns": columns and list(columns)}
        queries = (_RESTRICTIONS, _ATTACHED, _RIGHTS)
        return [sql for query in queries for (sql,) in connection.execute(query, about)]

    found = connection.execute(_VIEWS, {"relation": relation_sql}).fetchall()
    for oid, level, name, kind, options, query, is_filled in found:
        if level == 0:
            after += attached(oid, name, remade.kind, remade.columns) if remade else []
            continue
        before.insert(0, f"DROP {kind} {name}")
        create = f"CREATE {kind} {name}{options} AS{query}"
        if kind == "VIEW":
            after += [create, *attached(oid, name, kind, None)]
        else:
            # Filled last, since a refresh reads with the rights of the view's owner.
            after += [f"{create} WITH NO DATA", *attached(oid, name, kind, None)]
            after += [f"REFRESH {kind} {name}"] if is_filled else []
    return Dependents(before, after)
