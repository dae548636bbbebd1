WAREHOUSE: duckdb:///test.duckdb
