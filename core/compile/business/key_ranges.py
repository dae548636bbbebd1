"""Dividing a large table by ranges of its hash keys: for partitions, and for parallel workers."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from vaultflow.core.compile.business.base import AnyCompiler
from vaultflow.core.compile.hashing import encoded
from vaultflow.core.sql.pipeline import Prepare
from vaultflow.core.sql.trees import Expr, Query, all_of, any_of, fn, is_null, op

PARALLEL_RANGES = 4
# With smaller inputs, starting the workers costs more than it saves.
LARGE_BYTES = 8 * 2**20

KeyFilter = Callable[[Expr], Expr]


def key_ranges(compiler: AnyCompiler, count: int, *, any_case: bool = False) -> list[KeyFilter]:
    """Every key is in exactly one, whatever its spelling, and so is NULL.

    `any_case` costs a little time, and divides another loader's upper-case hex keys evenly too.
    """
    dialect, key_type = compiler.dialect, compiler.key_type
    hashing = compiler.model.vault_settings.hashing
    starts = sorted(encoded(hashing, bytes([byte, 0])) for byte in range(256))
    bounds = [dialect.constant(start, key_type) for start in starts[:: 256 // count][1:]]

    def within(low: Expr | None, high: Expr | None, key: Expr) -> Expr:
        if any_case and hashing.encoding == "hex":
            key = fn("LOWER", key)
        exact = dialect.exact(key, key_type)
        below = None if high is None else op(exact, "<", high)
        return any_of(is_null(key), below) if low is None else all_of(op(exact, ">=", low), below)

    return [partial(within, low, high) for low, high in pairwise([None, *bounds, None])]


def size_probe(compiler: AnyCompiler) -> dict[str, Query]:
    """A feed is never read in parallel, since each key range would run its query again."""
    inputs = list(map(compiler.rows, compiler.needs()))
    size = compiler.dialect.spreadable_bytes([rows.table.relation for rows in inputs])
    return {} if size is None or any(rows.query for rows in inputs) else {"size": size}


def is_large(compiler: AnyCompiler) -> bool:
    return any(size >= LARGE_BYTES for (size,) in compiler.answer("size"))


def in_parallel(
    compiler: AnyCompiler,
    name: str,
    rows: Callable[[KeyFilter], Query],
    title: str,
    when: Query | None = None,
) -> Prepare:
    """Fill a scratch table from all key ranges at once, within one transaction."""
    first, *others = map(rows, key_ranges(compiler, PARALLEL_RANGES))
    title += f", in {PARALLEL_RANGES} key ranges at once"
    return Prepare(name, first, parallel_with=tuple(others), title=title, when=when)
