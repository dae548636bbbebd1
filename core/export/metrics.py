"""A run's metrics as the plugin lays them out: its OPS rows and its JSON files."""

import uuid
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult
from vaultflow.core.sql.pipeline import INSERTED, READ

Row = dict[str, Any]


def load_run_id(result: RunResult, model: ModelResult) -> str:
    return str(uuid.uuid5(uuid.UUID(model.run_id or result.id), f"{model.layer}/{model.path}"))


def run_row(result: RunResult, model: ModelResult) -> Row:
    return {
        "run_id": load_run_id(result, model),
        "started_at": model.started,
        "finished_at": _finished(model),
        "model_type": str(model.layer),
        "model_name": model.name,
        "workflow_name": result.name,
        "workflow_execution_id": result.execution_id,
        "log_channel_id": result.flow_run_id,
        "success": _succeeded(result, model),
        "error_count": _errors(model),
    }


def pipeline_rows(result: RunResult, model: ModelResult) -> list[Row]:
    return [
        {
            "run_id": load_run_id(result, model),
            "pipeline_name": table.pipeline,
            "element_type": _element_type(table),
            "element_name": table.name,
            "source_name": ", ".join(table.feeds) or None,
            "source_rows_read": table.read,
            "target_rows_inserted": table.counts.get(INSERTED, 0),
            "errors": int(table.state is State.FAILED),
            "execution_start_date": table.started,
            "execution_end_date": _finished(table),
            "duration_ms": _milliseconds(table),
        }
        for table in _tried(result, model)
    ]


def overview_rows(result: RunResult) -> tuple[Row, list[Row]]:
    """The wave's row, and one for each of its models, run or not."""
    overview_id = str(uuid.UUID(result.id))
    models = [
        {
            "overview_id": overview_id,
            "sequence_no": number,
            "load_run_id": load_run_id(result, model) if model.started else None,
            "model_type": str(model.layer),
            "model_name": model.name,
            "pipeline_count": len(model.tables),
            "source_rows_read": model.counts.get(READ, 0),
            "target_rows_inserted": model.counts.get(INSERTED, 0),
            "errors": _errors(model),
            "duration_ms": _milliseconds(model),
            "insight_count": sum(len(table.unusual) for table in model.tables),
            "success": _succeeded(result, model),
        }
        for number, model in enumerate(result.models, 1)
    ]
    wave = {
        "overview_id": overview_id,
        "workflow_execution_id": result.execution_id,
        "root_workflow_name": result.name,
        "metrics_workflow_name": result.name,
        "started_at": result.started,
        "finished_at": _finished(result),
        "duration_ms": _milliseconds(result),
        "model_count": len(models),
        "pipeline_count": len(result.tables),
        "insight_count": sum(len(table.unusual) for table in result.tables),
        "total_source_rows_read": result.counts.get(READ, 0),
        "total_target_rows_inserted": result.counts.get(INSERTED, 0),
        "total_errors": sum(map(_errors, result.models)) + bool(result.note),
        "success": result.state is State.COMPLETED,
    }
    return wave, models


def metrics_document(result: RunResult, model: ModelResult, time_zone: str) -> Row:
    def epoch(moment: datetime | None) -> int | None:
        return (
            round(moment.replace(tzinfo=ZoneInfo(time_zone)).timestamp() * 1000) if moment else None
        )

    run = {"runId": load_run_id(result, model), "modelName": model.name}
    pipelines = [
        {
            **run,
            "modelType": str(model.layer),
            "pipelineName": row["pipeline_name"],
            "tableType": row["element_type"],
            "tableName": row["element_name"],
            "sourceName": row["source_name"],
            "sourceRowsRead": row["source_rows_read"],
            "targetRowsInserted": row["target_rows_inserted"],
            "errors": row["errors"],
            "success": table.state is State.COMPLETED,
            "executionStartDate": epoch(row["execution_start_date"]),
            "executionEndDate": epoch(row["execution_end_date"]),
            "durationMs": row["duration_ms"],
            "transforms": [],
        }
        for row, table in zip(pipeline_rows(result, model), _tried(result, model), strict=True)
    ]
    pipelines.sort(key=lambda pipeline: (pipeline["tableType"], pipeline["tableName"]))
    insights = [
        {"severity": "warning", "code": "UNUSUAL_LOAD", "message": text, "elementName": table.name}
        for table in model.tables
        for text in table.unusual
    ]
    counted = {"logChannelId": result.flow_run_id, "pipelineCount": len(pipelines)}
    return {**run, **counted, "pipelines": pipelines, "insights": insights}


def _tried(result: RunResult, model: ModelResult) -> list[TableResult]:
    """Without the skipped tables, and those that an earlier try has loaded and recorded."""
    began = result.started or datetime.min
    return [
        t for t in model.tables if t.state is not State.SKIPPED and (t.started or began) >= began
    ]


def _element_type(table: TableResult) -> str:
    words = table.pipeline.split("-")
    word = words[1] if words[0] in ("bv", "dm") else words[0]
    return {"dim": "dimension", "junk": "junk_dimension"}.get(word, word)


def _succeeded(result: RunResult, model: ModelResult) -> bool:
    skipped_by_design = model.state is State.SKIPPED and result.state is State.COMPLETED
    return model.state is State.COMPLETED or skipped_by_design


def _errors(model: ModelResult) -> int:
    failed = sum(table.state is State.FAILED for table in model.tables)
    return failed or int(model.state is State.FAILED)


def _finished(part: RunResult | ModelResult | TableResult) -> datetime | None:
    return part.started + timedelta(seconds=part.seconds) if part.started else None


def _milliseconds(part: RunResult | ModelResult | TableResult) -> int:
    return round(part.seconds * 1000)
