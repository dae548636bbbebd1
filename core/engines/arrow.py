"""Arrow batches as the CSV that databases bulk-load."""

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv


def csv_bytes(batch: pa.RecordBatch, null: str = "") -> memoryview:
    r"""Text is always quoted and NULL never, so the two stay apart. Bytes are written `\x00ff`."""
    binary = (pa.binary(), pa.large_binary())
    columns = [_hex(column) if column.type in binary else column for column in batch.columns]
    sink = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, batch_size=16_384, null_string=null)
    csv.write_csv(pa.RecordBatch.from_arrays(columns, batch.schema.names), sink, options)
    return memoryview(sink.getvalue()).cast("B")


def _hex(column: pa.Array) -> pa.Array:
    # Arrow has no hex kernel, but hex of the whole buffer only doubles every offset.
    column = column.cast(pa.large_binary())
    validity, offsets, data = column.buffers()
    doubled = pa.py_buffer(np.frombuffer(offsets, np.int64) * 2)
    digits = pa.py_buffer(data.hex() if data else b"")
    text = pa.Array.from_buffers(
        pa.large_string(), len(column), [validity, doubled, digits], offset=column.offset
    )
    return compute.utf8_replace_slice(text, 0, 0, "\\x")
