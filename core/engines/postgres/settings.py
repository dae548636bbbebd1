"""The settings of every session, so that a load does not depend on how the server is set."""

from psycopg.sql import Literal

from vaultflow.core.engines.postgres.line import Line

_FIXED = {
    # How values are spelled as text. lc_monetary must stay: it says what stored money means.
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "1",
    "bytea_output": "hex",
    "xmlbinary": "base64",
    # How statements are read, and definitions written.
    "standard_conforming_strings": "on",
    "array_nulls": "on",
    "quote_all_identifiers": "off",
    # A statement of its own then takes its snapshot after it has waited for its tables.
    "default_transaction_isolation": "read committed",
    "idle_session_timeout": "0",
    "jit": "off",
    "default_statistics_target": "10",
}
# Only ever raised: a set-based load sorts and hashes whole tables.
_MEMORY = {"work_mem": "128MB", "maintenance_work_mem": "256MB"}
# Ends the statement of a killed run. Not every version, system or host allows it.
CHECK_CLIENT = "SET client_connection_check_interval = '1s'"


def session_settings(line: Line, time_zone: str) -> list[str]:
    """Statements for the server that the line reaches. Settings that it lacks are left out."""
    # A server process cannot change this once it has had a temporary table.
    buffers = {} if line.is_pooled else {"temp_buffers": "128MB"}
    wanted = _FIXED | _MEMORY | buffers | {"TimeZone": time_zone}
    rows = ", ".join(f"('{name}', {Literal(value).as_string()})" for name, value in wanted.items())
    statement = f"""SELECT set_config(name, wanted, false)
        FROM pg_settings JOIN (VALUES {rows}) AS v(name, wanted) USING (name)
        WHERE CASE WHEN wanted LIKE '%MB'
            THEN pg_size_bytes(current_setting(name)) < pg_size_bytes(wanted) ELSE true END"""
    return [f"{statement}; {CHECK_CLIENT}" if line.accepts(CHECK_CLIENT) else statement]
