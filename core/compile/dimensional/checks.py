"""The checks of a dimensional model as a whole. Those of one table are with its kind."""

from collections.abc import Iterator

from vaultflow.core.compile.kinds import check_table
from vaultflow.core.model.base import Finding, choices, error, warning
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.tables import Dimension, DimensionAlias


def check_dimensional(model: DimensionalModel) -> Iterator[Finding]:
    named = [t.name for t in model.tables if isinstance(t, Dimension | DimensionAlias)]
    for name, target in model.conformed.items():
        if target not in named:
            problem = f"conformed dimension '{name}' stands for '{target}', which is not there"
            yield error(model.at, problem, choices(target, named, "dimensions"))
    for table in model.tables:
        findings = list(check_table(model, table))
        if model.is_logical(table):
            problem = f"{table} is logical, so it is neither created nor loaded"
            yield warning(table.at, problem, "Give it a source when its design is done.")
            findings = [warning(f.at, f.problem, f.remedy) for f in findings]
        yield from findings
