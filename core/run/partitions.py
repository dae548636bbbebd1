"""Filling one partition's work table, directly or through a CSV file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from vaultflow.core.run.load import naming, run_statements
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run

if TYPE_CHECKING:
    import pyarrow as pa

# No row may be longer than a block.
_BLOCK_BYTES = 32 * 2**20


def fill_partition(run: Run, script: Script, number: int) -> int:
    """Give the number of rows."""
    database = run.connections.database(script.target.connection)
    partition, dialect = script.partitions[number], database.dialect
    target = dialect.relation_sql(partition.work_table)
    with naming(script), database.session() as session:
        session.create_work_table(partition.work_table, partition.columns)
        with session.loading(script.schema, script.changed):
            run_statements(partition.statements, session, dialect)
            count = session.execute(f"INSERT INTO {target}\n{partition.query}")
        if not (partition.through_file and count):
            return count
        # Rows are streamed on a line of their own, which sees work tables but no scratch tables.
        handle, name = tempfile.mkstemp(f"-{number + 1}.csv", "partition-", run.staging_folder)
        os.close(handle)
        try:
            schema = _write(session.read(f"SELECT * FROM {target}"), name)
            session.create_work_table(partition.work_table, partition.columns)
            with closing(_read(name, schema)) as batches:
                return session.bulk_load(partition.work_table, batches)
        finally:
            Path(name).unlink()


def _write(batches: Iterator["pa.RecordBatch"], file: str) -> "pa.Schema":
    """Text is always quoted and NULL never, so the two stay apart."""
    from pyarrow import csv

    first = next(batches)
    with csv.CSVWriter(file, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write(batch)
    return first.schema


def _read(file: str, schema: "pa.Schema") -> "pa.RecordBatchReader":
    from pyarrow import csv

    return csv.open_csv(
        file,
        csv.ReadOptions(block_size=_BLOCK_BYTES),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
