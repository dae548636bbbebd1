"""SHA-512, which DuckDB lacks, as a Python function."""

import hashlib

import duckdb
import pyarrow as pa
from duckdb.func import PythonUDFType
from duckdb.sqltypes import BLOB, VARCHAR

from vaultflow.core.engines.duck.dialect import SHA512


def add_sha512(connection: duckdb.DuckDBPyConnection) -> None:
    connection.create_function(SHA512, _sha512, [BLOB], VARCHAR, type=PythonUDFType.ARROW)


def _sha512(values: pa.ChunkedArray) -> pa.Array:
    return pa.array([hashlib.sha512(value).hexdigest() for value in values.to_pylist()])
