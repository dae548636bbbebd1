"""Computing a large table in ranges of its hash keys, side by side, within one transaction."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any

from vaultflow.core.compile.business.base import BusinessCompiler
from vaultflow.core.compile.hashing import encoded
from vaultflow.core.sql.pipeline import Prepare
from vaultflow.core.sql.trees import Expr, Query, all_of, any_of, is_null, op

KEY_RANGES = 4
# With smaller inputs, starting the workers costs more than it saves.
LARGE_BYTES = 8 * 2**20

KeyFilter = Callable[[Expr], Expr]
_Compiler = BusinessCompiler[Any]


def size_probe(compiler: _Compiler) -> dict[str, Query]:
    """A feed is never read in key ranges, since each would run its query again."""
    inputs = list(map(compiler.rows, compiler.needs()))
    size = compiler.dialect.spreadable_bytes([rows.table.relation for rows in inputs])
    return {} if size is None or any(rows.query for rows in inputs) else {"size": size}


def is_large(compiler: _Compiler) -> bool:
    return any(size >= LARGE_BYTES for (size,) in compiler.answer("size"))


def in_key_ranges(
    compiler: _Compiler, name: str, rows: Callable[[KeyFilter], Query], when: Query | None = None
) -> Prepare:
    first, *others = map(rows, _ranges(compiler))
    return Prepare(name, first, parallel_with=tuple(others), when=when)


def _ranges(compiler: _Compiler) -> Iterable[KeyFilter]:
    """Every key is in exactly one, whatever its spelling, and so is NULL."""
    dialect, key_type = compiler.dialect, compiler.key_type
    hashing = compiler.model.vault_settings.hashing
    starts = sorted(encoded(hashing, bytes([byte, 0])) for byte in range(256))
    bounds = [dialect.constant(s, key_type) for s in starts[:: 256 // KEY_RANGES][1:]]

    def within(low: Expr | None, high: Expr | None, key: Expr) -> Expr:
        exact = dialect.exact(key, key_type)
        below = None if high is None else op(exact, "<", high)
        return any_of(is_null(key), below) if low is None else all_of(op(exact, ">=", low), below)

    return (partial(within, low, high) for low, high in pairwise([None, *bounds, None]))
