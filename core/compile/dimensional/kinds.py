"""The compiler of each table kind of the dimensional layer."""

from vaultflow.core.compile.dimensional.dimension import DimensionCompiler
from vaultflow.core.compile.dimensional.fact import FactCompiler
from vaultflow.core.compile.dimensional.junk import JunkCompiler
from vaultflow.core.compile.dimensional.keyed import AccumulatingCompiler, BridgeCompiler
from vaultflow.core.model.dimensional.tables import (
    AccumulatingSnapshot,
    AggregateFact,
    Bridge,
    Dimension,
    Fact,
    FactlessFact,
    JunkDimension,
    PeriodicSnapshot,
)

COMPILERS = {
    Dimension: DimensionCompiler,
    JunkDimension: JunkCompiler,
    Bridge: BridgeCompiler,
    Fact: FactCompiler,
    FactlessFact: FactCompiler,
    PeriodicSnapshot: FactCompiler,
    AggregateFact: FactCompiler,
    AccumulatingSnapshot: AccumulatingCompiler,
}
