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


@dlt.resource(
    name="dim",
    write_disposition={
        "disposition": "merge",
        "strategy": "scd2",
        "row_version_column_name": "row_hash",
        "boundary_timestamp": sys.argv[1],
    },
)
def customers():
    # The source computes the row hash, which is quicker than dlt's helper.
    yield from batches("SELECT *, md5(CAST(c AS TEXT)) AS row_hash FROM customer c")


pipeline = dlt.pipeline(
    "bench", str(Path("state").resolve()), destination=destination, dataset_name="dlt"
)
pipeline.run(customers(), loader_file_format=file_format)
