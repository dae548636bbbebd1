"""The checks of a dimension that need no database."""

from collections.abc import Iterator

from vaultflow.core.compile.dimensional.source_checks import check_columns
from vaultflow.core.model.base import Finding, error, warning
from vaultflow.core.model.dimensional.tables import Dimension, Policy
from vaultflow.core.model.hop_hints import spelled


def check_dimension(table: Dimension) -> Iterator[Finding]:
    if not table.natural_keys:
        yield error(table.at, f"{table} has no natural key", "Add the fields that name a member.")
    columns = [*table.natural_keys, *(a.name for a in table.attributes)]
    columns += filter(None, (a.previous_column for a in table.attributes))
    yield from check_columns(table, [*columns, *(key.column for key in table.outriggers)])
    if table.is_versioned and table.keyed_by == "none":
        problem = f"{table} keeps versions but has no surrogate key, so no fact can point to one"
        generated = spelled(table.at, "`surrogate: generated`", hop="AUTO_INCREMENT")
        yield warning(table.at, problem, f"Give it a generated surrogate ({generated}).")
    if table.history == "type2" and table.strategy.kind == "incremental":
        problem = f"{table} loads incrementally, so a change that its SQL leaves out is never seen"
        yield warning(table.at, problem, "Make sure that every change moves the baseline column.")
    yield from _check_scd(table)
    yield from _check_write_mode(table)


def _check_scd(table: Dimension) -> Iterator[Finding]:
    """The attributes' policies decide what a change does, so `scd` must not promise otherwise."""
    versioned = [own.name for own in table.attributes if own.policy is Policy.VERSION]
    if table.scd == "type1" and versioned:
        problem = f"{table} is type1, and its attribute '{versioned[0]}' has the policy version"
        remedy = f"To keep history, remove `scd`. Otherwise write `{versioned[0]}: overwrite`."
        yield error(table.at, problem, remedy)
    if table.scd == "type2" and table.attributes and not (versioned or table.outriggers):
        listed = ", ".join(f"{own.name}: version" for own in table.attributes)
        yield error(
            table.at,
            f"{table} is type2, but no attribute has the policy version, so it keeps no history",
            f"To keep none, remove `scd`. Otherwise write:\n    attributes: {{{listed}}}",
        )


def _check_write_mode(table: Dimension) -> Iterator[Finding]:
    if table.mirrors and not table.effective_field:
        problem = f"{table} has the write mode replace, and nothing dates its source's rows"
        yield error(table.at, problem, "Name the column that does as its effective_field.")
    if table.mirrors and table.strategy.kind == "incremental":
        problem = f"{table} reads from a baseline on, so replace would remove its older versions"
        yield error(table.at, problem, "Read changed() rows in place of the baseline.")
    if table.end_field and not table.mirrors:
        problem = f"{table} has an end_field, which needs versions and the write mode replace"
        yield error(table.at, problem, "Add `write_mode: replace`, or remove the field.")
