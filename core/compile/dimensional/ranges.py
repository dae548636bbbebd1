"""Range dimensions: bands whose labels facts store. They have no table."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.model.base import Finding, error, warning
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.tables import Band, RangeDimension


class RangeCompiler(TableCompiler[DimensionalModel, RangeDimension]):
    def check_model(self) -> Iterator[Finding]:
        table = self.table
        if not table.bands:
            yield error(table.at, f"{table} has no bands", "Add one.")
        if not all(band.label for band in table.bands):
            yield error(table.at, f"{table} has a band without a label", "Give it one.")
        for band in table.bands:
            if not _overlap(band, band):
                problem = f"no value falls in band '{band.label}' of {table}"
                yield warning(table.at, problem, "Put its lower bound below its upper bound.")
        for one, other in combinations(table.bands, 2):
            if _overlap(one, other):
                problem = f"bands '{one.label}' and '{other.label}' of {table} overlap"
                yield warning(table.at, problem, "A value in both gets both labels.")
                return


def _overlap(*bands: Band) -> bool:
    lower = max((b.lower for b in bands if b.lower is not None), default=Decimal("-Infinity"))
    return lower < min((b.upper for b in bands if b.upper is not None), default=Decimal("Infinity"))
