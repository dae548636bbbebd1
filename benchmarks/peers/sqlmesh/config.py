import os

from sqlmesh.core.config import Config, GatewayConfig, ModelDefaultsConfig
from sqlmesh.core.config.connection import DuckDBConnectionConfig, PostgresConnectionConfig

database = os.environ["BENCH_DATABASE"]
if os.environ["BENCH_ENGINE"] == "duckdb":
    connection, schema = DuckDBConnectionConfig(database=database), "main"
else:
    place = {"host": "127.0.0.1", "port": int(os.environ["BENCH_PORT"]), "database": database}
    connection, schema = PostgresConnectionConfig(user="tester", password="", **place), "public"

config = Config(
    gateways={"bench": GatewayConfig(connection=connection)},
    model_defaults=ModelDefaultsConfig(dialect="postgres", start="2024-12-30"),
    variables={"source": schema},
)
