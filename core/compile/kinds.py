"""The one registry: the compiler of each kind of table."""

from collections.abc import Iterator
from typing import Any

from vaultflow.core.compile.business.bridge import BridgeCompiler
from vaultflow.core.compile.business.identity.compiler import IdentityMapCompiler
from vaultflow.core.compile.business.pit import PitCompiler
from vaultflow.core.compile.business.scd2.compiler import Scd2Compiler
from vaultflow.core.compile.business.sources import CalendarCompiler, SourceQueryCompiler
from vaultflow.core.compile.business.sql_table import SqlTableCompiler
from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.dimensional.dimension.compiler import AliasCompiler, DimensionCompiler
from vaultflow.core.compile.dimensional.fact.compiler import FactCompiler
from vaultflow.core.compile.dimensional.junk import JunkCompiler
from vaultflow.core.compile.dimensional.keyed import AccumulatingCompiler, MartBridgeCompiler
from vaultflow.core.compile.dimensional.ranges import RangeCompiler
from vaultflow.core.compile.vault.effectivity.compiler import EffectivityCompiler
from vaultflow.core.compile.vault.hub import HubCompiler
from vaultflow.core.compile.vault.link import LinkCompiler
from vaultflow.core.compile.vault.linked import LinkedCompiler
from vaultflow.core.compile.vault.reference import ReferenceCompiler
from vaultflow.core.compile.vault.satellite.compiler import SatelliteCompiler
from vaultflow.core.model.base import Finding, VaultflowError
from vaultflow.core.model.business import tables as business
from vaultflow.core.model.dimensional import tables as dimensional
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.model.vault import tables as vault

Compiler = TableCompiler[Any, Any]

COMPILERS: dict[type[ModelTable], type[Compiler]] = {
    vault.Hub: HubCompiler,
    vault.Link: LinkCompiler,
    vault.Satellite: SatelliteCompiler,
    vault.Effectivity: EffectivityCompiler,
    vault.Reference: ReferenceCompiler,
    vault.LinkedTable: LinkedCompiler,
    business.IdentityMap: IdentityMapCompiler,
    business.Scd2: Scd2Compiler,
    business.Pit: PitCompiler,
    business.Bridge: BridgeCompiler,
    business.SqlTable: SqlTableCompiler,
    business.SourceQuery: SourceQueryCompiler,
    business.Calendar: CalendarCompiler,
    dimensional.Dimension: DimensionCompiler,
    dimensional.DimensionAlias: AliasCompiler,
    dimensional.JunkDimension: JunkCompiler,
    dimensional.RangeDimension: RangeCompiler,
    dimensional.Bridge: MartBridgeCompiler,
    dimensional.Fact: FactCompiler,
    dimensional.FactlessFact: FactCompiler,
    dimensional.PeriodicSnapshot: FactCompiler,
    dimensional.AggregateFact: FactCompiler,
    dimensional.AccumulatingSnapshot: AccumulatingCompiler,
}


def compiler_for(model: Model, table: ModelTable, context: Context) -> Compiler:
    return COMPILERS[type(table)](model, table, context)


def check_table(model: Model, table: ModelTable) -> Iterator[Finding]:
    try:
        yield from compiler_for(model, table, Context.offline(model)).check_model()
    except VaultflowError as failure:
        yield failure.finding
