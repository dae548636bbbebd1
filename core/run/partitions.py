"""Filling one partition's work table."""

from vaultflow.core.run.load import naming, run_statements
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import active_run


def fill_partition(run_id: str, script: Script, number: int) -> int:
    """Give the number of rows."""
    database = active_run(run_id).connections.database(script.connection)
    partition, dialect = script.partitions[number], database.dialect
    with naming(script), database.session() as session:
        session.create_work_table(partition.work_table, partition.columns)
        with session.transaction():
            run_statements(partition.statements, session, dialect)
            target = dialect.relation_sql(partition.work_table)
            return session.execute(f"INSERT INTO {target}\n{partition.query}")
