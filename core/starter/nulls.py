"""Which texts of a file stand for a missing value."""

import duckdb

from vaultflow.core.model.sources import CsvSource, ExcelSource, JsonLinesSource
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.spellings import MARKERS, TypeGuess

# Beside these, NA is Namibia or North America.
_COUNTRY_OR_REGION = "[A-Z]{2}|EMEA|APAC|LATAM"


def propose_nulls(
    found: Found, guesses: dict[str, TypeGuess], database: duckdb.DuckDBPyConnection
) -> tuple[str, ...]:
    """The markers that stand among numbers or dates. The source and the scratch table get them.

    `nulls` holds for every field, so a marker that is a real text in any field is not proposed.
    """
    feed, nulls = found.feed, list[str]()
    if not isinstance(feed.source, CsvSource | ExcelSource | JsonLinesSource):
        return ()
    for marker in MARKERS:
        having = [name for name, guess in guesses.items() if marker in guess.markers]
        typed = [name for name in having if guesses[name].is_typed]
        texts = [name for name in having if name not in typed]
        codes = [n for n in texts if marker == "NA" and _holds_countries(feed.name, n, database)]
        if typed and codes:
            found.decide(
                "",
                f"'NA' may be a code in {', '.join(codes)}, so `nulls` does not list it, "
                f"though it stands among the values of {', '.join(typed)}. If it is no code, add "
                "`nulls: [NA]` to the source.",
            )
        elif typed:
            nulls.append(marker)
            if texts:
                found.decide(
                    "",
                    f"'{marker}' stands among the values of {typed[0]}, so `nulls` lists it. That "
                    f"makes it NULL in {', '.join(texts)} too. If it is a real text there, take "
                    f"it out of `nulls`, and make {', '.join(typed)} text.",
                )
            for name in having:
                update = f'UPDATE "{feed.name}" SET "{name}" = NULL WHERE "{name}" = ?'
                database.execute(update, [marker])
        elif texts and not codes:
            found.decide(
                "",
                f"'{marker}' is loaded as a text in {', '.join(texts)}. If it stands for a "
                "missing value, list it in the source's `nulls`.",
            )
    if nulls:
        found.feed = feed.but(source=feed.source.but(nulls=(*feed.source.nulls, *nulls)))
    return tuple(nulls)


def _holds_countries(table: str, column: str, database: duckdb.DuckDBPyConnection) -> bool:
    query = f'SELECT bool_or(regexp_full_match("{column}", ?)) FROM "{table}" WHERE "{column}" <> ?'
    return bool(database.execute(query, [_COUNTRY_OR_REGION, "NA"]).fetchall()[0][0])
