# For a server: postgresql://loader@HOST/warehouse, with PGPASSWORD set on the worker.
WAREHOUSE: duckdb:///production.duckdb
