"""Where harvests are kept: in the OPS database, or without one, as the same rows in a file."""

import re
from collections.abc import Mapping
from pathlib import Path

from vaultflow.core.actions.files import write_files
from vaultflow.core.catalog.records import encoded
from vaultflow.core.export.metrics import Row
from vaultflow.core.export.ops import ops_layout, write_ops
from vaultflow.core.formats.hop.elements import read_json
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.project.options import MetricsProfile
from vaultflow.core.run.contexts import base_context, with_tables
from vaultflow.core.run.state import Run
from vaultflow.core.run.steps import file_name
from vaultflow.core.sql.trees import col, cols, eq, lit, select, table

RUNS, SUBJECTS, FIELDS = "schema_harvest_run", "schema_harvest_subject", "schema_harvest_field"
CHANGES, FOREIGN_KEYS = "schema_harvest_change", "schema_harvest_fk"
RUN_ID = "harvest_run_id"

_TABLES = {
    RUNS: """*harvest_run_id:64 started_at:time finished_at:time resource_group_name:255
        catalog_connection:255 expected_baseline:128 status:16 subject_count change_count
        error_count subjects_with_changes workflow_name:255 workflow_execution_id:64
        scope_summary:2000""",
    SUBJECTS: """*harvest_run_id:64 *subject_key:512 catalog_connection:255 source_type:32
        database_meta_name:255 schema_name:255 table_name:255 discovery_status:32 in_sync:flag
        change_count message:4000""",
    FIELDS: """*harvest_run_id:64 *subject_key:512 *field_role:16 *field_name:255 hop_type:64
        field_length:64 field_precision:64 primary_key_position source_data_type:128""",
    CHANGES: """*harvest_run_id:64 *change_seq subject_key:512 change_kind:64 field_name:255
        expected_detail:2000 actual_detail:2000 severity:16""",
    FOREIGN_KEYS: """*harvest_run_id:64 *subject_key:512 *field_role:16 *constraint_name:255
        child_schema:255 child_table:255 child_columns:2000 parent_schema:255 parent_table:255
        parent_columns:2000""",
}

Harvest = dict[str, list[Row]]


class HarvestStore:
    def __init__(self, run: Run, group: str, database: str | None, schema: str | None) -> None:
        project, values = run.project, run.project.variables.values
        usual = "OPS" if project.connections.find("OPS") else ""
        named = database or values.get("SCHEMA_HARVEST_DATABASE") or usual
        self.run, self.group, self.connection = run, group, project.variables.expand(named)
        self.schema = project.variables.expand(schema or values.get("SCHEMA_HARVEST_SCHEMA", ""))
        # Each environment has sources of its own.
        environments = [Path(name).stem for name in run.request.environments]
        self.folder = (
            project.folder / "work" / "harvests" / file_name("-".join([group, *environments]))
        )

    def __str__(self) -> str:
        return f"connection '{self.connection}'" if self.connection else str(self.folder)

    def save(self, rows: Harvest) -> None:
        if self.connection:
            profile = MetricsProfile(schema_name=self.schema or None)
            write_ops(self.run, profile, self.connection, rows, _TABLES)
            return
        (head,) = rows[RUNS]
        dates = {name: head[name].isoformat() for name in ("started_at", "finished_at")}
        name = f"{re.sub(r'[^0-9]', '', self.run.started_utc)}-{head[RUN_ID]}.json"
        write_files({self.folder / name: encoded(rows | {RUNS: [head | dates]})})

    def load(self, run_id: str | None) -> Harvest:
        """With no id, the group's latest."""
        found = self._from_database(run_id) if self.connection else self._from_file(run_id)
        if not found:
            what = f"harvest '{run_id}'" if run_id else f"harvest of group '{self.group}'"
            raise VaultflowError(f"{self} has no {what}", "Run `vaultflow catalog harvest` first.")
        return found

    def _from_file(self, run_id: str | None) -> Harvest | None:
        files = [
            f for f in self.folder.glob("*.json") if not run_id or f.stem.endswith(f"-{run_id}")
        ]
        if not files:
            return None
        stored = read_json(max(files), "the harvest", self.run.project.variables)
        rows = {name: [row.node for row in stored.all(name)] for name in _TABLES}
        for name, listed in rows.items():
            wanted = set(_columns(name))
            if not all(isinstance(row, Mapping) and wanted <= row.keys() for row in listed):
                problem = f"the harvest's {name} is incomplete"
                raise VaultflowError(problem, "Delete the file, and harvest again.", stored.at)
        return rows if rows[RUNS] else None

    def _from_database(self, run_id: str | None) -> Harvest | None:
        database = self.run.connections.database(self.connection)
        context = base_context(self.run, database, self.schema or None)
        with database.session() as session:
            context = with_tables(context, session, [context.home_schema])

            def rows(name: str, key: str, value: str) -> list[Row]:
                if not (stored := context.stored(name, context.home_schema)):
                    return []
                names = _columns(name)
                chosen = eq(col(stored[key].name), lit(value))
                query = select(
                    cols(stored[n].name for n in names), table(stored.relation), where=chosen
                )
                found = session.query(database.dialect.render(query)).values
                return [dict(zip(names, row, strict=True)) for row in found]

            runs = (
                rows(RUNS, RUN_ID, run_id)
                if run_id
                else rows(RUNS, "resource_group_name", self.group)
            )
            if not runs:
                return None
            latest = max(runs, key=lambda row: str(row["started_at"] or ""))
            return {name: rows(name, RUN_ID, latest[RUN_ID]) for name in _TABLES}


def _columns(name: str) -> list[str]:
    return [column.name for column in ops_layout(name, _TABLES[name], None).columns]
