"""Running the stored tests of an SCD2 table's calculations."""

from collections.abc import Iterator, Mapping

from vaultflow.core.compile.business.calculations.columns import Calculations
from vaultflow.core.compile.business.calculations.values import Typed, Values
from vaultflow.core.engines.duck.memory import DIALECT, Evaluate
from vaultflow.core.model.base import Finding, VaultflowError, choices, error
from vaultflow.core.model.business.tables import CalculationTest, Scd2
from vaultflow.core.model.types import TEXT, Family
from vaultflow.core.sql.trees import Expr, same, select


def run_tests(table: Scd2, calculations: Calculations, evaluate: Evaluate) -> Iterator[Finding]:
    """A calculation means the same on every engine, so the tests need none of the project's."""
    for test in table.calculation_tests:
        title, at = f"test '{test.name}' of {table} fails", test.at or table.at
        try:
            for difference in _differences(test, calculations, evaluate):
                yield error(at, f"{title}: {difference}", "Correct the one that is wrong.")
        except VaultflowError as failure:
            yield error(at, f"{title}: {failure.problem}", failure.remedy)


def _differences(
    test: CalculationTest, calculations: Calculations, evaluate: Evaluate
) -> Iterator[str]:
    values, known = Values(DIALECT, "a value"), calculations.known

    def by_column(texts: Mapping[str, str | None]) -> dict[str, str | None]:
        for name in texts:
            if name.lower() not in known:
                raise VaultflowError(f"'{name}' is no column", choices(name, known, "columns"))
        return {name.lower(): text for name, text in texts.items()}

    def read(text: str | None, like: Typed) -> Expr:
        return values.cast(Typed(DIALECT.constant(text, TEXT), TEXT), like.type or TEXT).value

    given, expected = by_column(test.inputs), by_column(test.expected)
    row = {
        typed.value.name: read(given.get(name), typed)
        for name, typed in known.items()
        if typed.value.name in calculations.inputs
    }
    source = calculations.over(select(row))
    for name, wanted in expected.items():
        result = known[name]
        text = values.text(result)
        # A number or a time is compared by value, so that 1.50 is 1.5. An empty value is NULL.
        as_text = result.family in (Family.TEXT, Family.BINARY)
        equal = same(text, wanted) if as_text else same(result.value, read(wanted, result))
        is_equal, found = evaluate(select([equal, text], source))
        if not is_equal and (found or wanted):
            shown = ("NULL" if value is None else f"'{value}'" for value in (found, wanted))
            yield f"{name} is {', not '.join(shown)}"
