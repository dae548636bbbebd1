"""A type 2 dimension through dlt's scd2 strategy, by its fastest way: Arrow batches, and COPY."""

import os
import sys
from pathlib import Path

import dlt

if os.environ["BENCH_ENGINE"] == "duckdb":
    import duckdb

    database = duckdb.connect(os.environ["BENCH_DATABASE"])
    destination, file_format = dlt.destinations.duckdb(database), "parquet"

    def batches(sql):
        return database.cursor().sql(sql).to_arrow_reader(200_000)
else:
    from adbc_driver_postgresql import dbapi

    url = os.environ["BENCH_URL"].replace("@", ":unused@")
    destination, file_format = dlt.destinations.postgres(url), "csv"

    def batches(sql):
        with dbapi.connect(url) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            yield from cursor.fetch_record_batch()


SCD2 = {
    "disposition": "merge",
    "strategy": "scd2",
    "row_version_column_name": "row_hash",
    "boundary_timestamp": sys.argv[1],
}
# The source computes the row hash, which is quicker than dlt's helper.
QUERY = "SELECT *, md5(CAST(c AS TEXT)) AS row_hash FROM customer c"


@dlt.resource(name="dim", write_disposition=SCD2)
def customers():
    yield from batches(QUERY)


# With a merge key, the customers that a load lacks stay open.
@dlt.resource(name="dim", write_disposition=SCD2, merge_key="customer_id")
def changes(mark=dlt.sources.incremental("updated_at", primary_key=())):  # noqa: B008 - dlt's way
    since = f" WHERE updated_at >= '{mark.last_value}'" if mark.last_value else ""
    yield from batches(QUERY + since)


pipeline = dlt.pipeline(
    "bench", str(Path("state").resolve()), destination=destination, dataset_name="dlt"
)
pipeline.run(changes() if sys.argv[2] == "changes" else customers(), loader_file_format=file_format)
