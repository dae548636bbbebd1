"""Filling the plugin's OPS tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vaultflow.core.engines.dialect import Dialect, Feature
from vaultflow.core.export.metrics import Row
from vaultflow.core.model.project.options import MetricsProfile
from vaultflow.core.model.types import BIGINT, BOOLEAN, TIMESTAMP, SqlType, text
from vaultflow.core.run.contexts import base_context, with_tables
from vaultflow.core.run.state import Run
from vaultflow.core.run.structure import compare
from vaultflow.core.sql.pipeline import Change
from vaultflow.core.sql.tables import Column, Layout
from vaultflow.core.sql.trees import Expr, cols, select, values

RUNS, PIPELINES = "load_run", "load_pipeline_metric"
OVERVIEWS, OVERVIEW_MODELS = "workflow_load_overview", "workflow_load_overview_model"

# A column is `name:length` for text, `name:time`, `name:flag`, or else a count; `*` marks the key.
_COLUMNS = {
    RUNS: """*run_id:64 started_at:time finished_at:time model_type:16 model_name:255
        workflow_name:255 workflow_execution_id:64 log_channel_id:64 pipeline_run_configuration:255
        success:flag error_count""",
    PIPELINES: """*run_id:64 *pipeline_name:255 element_type:64 element_name:255 source_name:255
        source_rows_read target_rows_read target_rows_inserted errors execution_start_date:time
        execution_end_date:time duration_ms""",
    OVERVIEWS: """*overview_id:64 workflow_execution_id:64 root_workflow_name:255
        metrics_workflow_name:255 started_at:time finished_at:time duration_ms model_count
        pipeline_count insight_count total_source_rows_read total_target_rows_inserted total_errors
        success:flag""",
    OVERVIEW_MODELS: """*overview_id:64 *sequence_no load_run_id:64 model_type:16 model_name:255
        pipeline_count source_rows_read target_rows_read target_rows_inserted errors duration_ms
        insight_count success:flag""",
}


def ops_layout(name: str, words: str, schema: str | None) -> Layout:
    types = {"": BIGINT, "time": TIMESTAMP, "flag": BOOLEAN}
    parts = [word.partition(":")[::2] for word in words.split()]
    columns = (Column(n.lstrip("*"), types.get(kind) or text(int(kind))) for n, kind in parts)
    key = tuple(column.lstrip("*") for column, _ in parts if column.startswith("*"))
    return Layout(name, schema, tuple(columns), primary_key=key)


def write_ops(
    run: Run,
    profile: MetricsProfile,
    connection: str,
    rows: Mapping[str, Sequence[Row]],
    tables: Mapping[str, str] = _COLUMNS,
) -> None:
    """Add the rows of each table, all or none."""
    run.connections.expect([connection], write=True)
    database = run.connections.database(connection)
    context = base_context(run, database, profile.schema_name)
    layouts = [ops_layout(name, words, profile.schema_name) for name, words in tables.items()]
    if Feature.KEYS in context.dialect.lacks:
        layouts = [replace(layout, primary_key=()) for layout in layouts]
    with database.session(to_tidy_up=True) as session:
        context = with_tables(context, session, [context.home_schema])
        structure = compare([(None, layout) for layout in layouts], context, session)
        if profile.creates_tables and (statements := structure.creates + structure.additions):
            session.change_structure(statements)
        with session.loading(context.home_schema):
            for layout in layouts:
                if listed := rows.get(layout.name):
                    table, names = context.table(layout), list(listed[0])
                    constants = [
                        [_constant(context.dialect, row[n], table[n].type) for n in names]
                        for row in listed
                    ]
                    new = select(cols(names), values(constants, "v", names))
                    session.apply(
                        Change(table, "add", new, counter=None, title="Add the run's rows")
                    )


def _constant(dialect: Dialect, value: str | int | None, sql_type: SqlType) -> Expr:
    """A long list of feeds is better cut than lost."""
    return dialect.cast(value[: sql_type.length] if isinstance(value, str) else value, sql_type)
